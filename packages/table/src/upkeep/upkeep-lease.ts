import { HOST, processState } from '@firnlake/catalog/sql/commit/processes'
import { bestEffort, unlessMissing } from '@firnlake/model/errors'
import { newUuid } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { joinLocation } from '@firnlake/model/storage/location'
import type { TableOperations } from '../adapter/table-operations.js'

// Of several writers on a table, one at a time does its upkeep. The lease is a series of numbered files, in which the
// highest counts: to take it, renew it or give it up is to create the next, which only one process can do. That works
// on every catalog and storage. It only saves work, since each job of upkeep is safe beside itself.

const LEASE_MS = 30_000
const FILE_NAME = /^lease-(\d+)$/

/** When each job that runs by the clock last began, in any process. */
export type LastRuns = Record<string, number>

interface LeaseFile {
  readonly host: string
  readonly pid: number
  readonly untilMs: number
  readonly lastRuns: LastRuns
}

/** The right to do a table's upkeep. */
export class UpkeepLease {
  /** Passed on to the next holder, so that a writer which restarts every minute does not vacuum every minute. */
  readonly lastRuns: LastRuns
  readonly #place: Pick<TableOperations, 'storage' | 'runtime'>
  readonly #folder: string
  #number: number
  #untilMs = 0

  /** `undefined` while another writer holds it. */
  static async take(
    place: Pick<TableOperations, 'storage' | 'runtime'>,
    folder: string,
  ): Promise<UpkeepLease | undefined> {
    const { storage, runtime } = place
    const names = (await storage.list(folder)).filter((name) => name.startsWith('lease-'))
    const number = Math.max(0, ...names.map((name) => Number(FILE_NAME.exec(name)?.[1] ?? 0)))
    const bytes = await storage.read(joinLocation(folder, `lease-${number}`)).catch(unlessMissing)
    if (number > 0 && !bytes) return undefined
    // The file is never flushed, so after a power cut it may hold anything.
    const last = bestEffort(() => JSON.parse(new TextDecoder().decode(bytes)) as LeaseFile | null)
    // A longer lease than any that we take comes from a wrong clock.
    const leftMs = (last?.untilMs ?? 0) - runtime.now()
    if (last && leftMs > 0 && leftMs <= 2 * LEASE_MS && processState(last.host, last.pid) === 'running')
      return undefined

    const lease = new UpkeepLease(place, folder, number, { ...last?.lastRuns })
    return (await lease.#writeNext(runtime.now() + LEASE_MS, names)) ? lease : undefined
  }

  private constructor(
    place: Pick<TableOperations, 'storage' | 'runtime'>,
    folder: string,
    number: number,
    lastRuns: LastRuns,
  ) {
    this.#place = place
    this.#folder = folder
    this.#number = number
    this.lastRuns = lastRuns
  }

  /** False if it ran out, and another writer has taken it. */
  async renew(): Promise<boolean> {
    const nowMs = this.#place.runtime.now()
    return this.#untilMs - nowMs > LEASE_MS / 2 || this.#passOn(nowMs + LEASE_MS)
  }

  async release(): Promise<void> {
    await this.#passOn(0)
  }

  /** Whoever took the lease over has deleted our file, and perhaps the next one too, so that name being free proves nothing. */
  async #passOn(untilMs: number): Promise<boolean> {
    const name = `lease-${this.#number}`
    const isOurs = await this.#place.storage.stat(joinLocation(this.#folder, name)).catch(unlessMissing)
    return isOurs !== undefined && this.#writeNext(untilMs, [name])
  }

  async #writeNext(untilMs: number, outdated: readonly string[]): Promise<boolean> {
    const content: LeaseFile = { host: HOST, pid: process.pid, untilMs, lastRuns: this.lastRuns }
    if (!(await this.#create(`lease-${this.#number + 1}`, Buffer.from(JSON.stringify(content))))) return false
    this.#number++
    this.#untilMs = untilMs
    await deleteQuietly(
      this.#place.storage,
      outdated.map((name) => joinLocation(this.#folder, name)),
    )
    return true
  }

  async #create(name: string, bytes: Uint8Array): Promise<boolean> {
    const [{ storage, runtime }, file] = [this.#place, joinLocation(this.#folder, name)]
    const store = storage.objectStore?.(file)
    if (store) return (await store.putIfAbsent(file, bytes)) !== undefined
    const draft = `${file}-${newUuid(runtime)}`
    await storage.write(draft, [bytes])
    // The winner of the race deletes the drafts that it has seen, in case their writers died.
    const isCreated = await storage.publish(draft, file).catch(unlessMissing)
    if (!isCreated) await deleteQuietly(storage, [draft])
    return isCreated === true
  }
}
