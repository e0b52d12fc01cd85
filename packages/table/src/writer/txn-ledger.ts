import type { Txn } from '@firnlake/format/snapshot/txn-versions'
import { firstIndexWhere, getOrCreate } from '@firnlake/model/collections'
import { LRUCache } from 'lru-cache'
import { heldBack, txnOvertaken } from '../transaction/txn-order.js'
import type { Write } from './write.js'

// The rules of `transaction/txn-order.ts`, for writes that share commits. A table records only an application's
// highest version, so a version that failed would count as written once a later one landed.

const MAX_REMEMBERED_FAILURES = 100_000

interface Failure {
  readonly version: bigint
  readonly cause: unknown
  /** How many calls had been made when the failure was announced, or infinity until then. Their callers could not know of it. */
  callCount: number
}

/** What is to become of a write: it is written, was written before, repeats one in the same commit, or is refused. */
export type Verdict = 'write' | 'written' | 'repeat' | Error

/** The versions that failed in one writer. */
export class TxnLedger {
  readonly #table: string
  /** By application, oldest first, the failures that a waiting write may not have known of. */
  readonly #recent = new Map<string, Failure[]>()
  /** By application, the failed versions that nothing has landed on yet. */
  readonly #missing = new Map<string, Set<bigint>>()
  /** The failed versions that a later one has landed on top of. */
  readonly #passedOver = new LRUCache<string, true>({
    maxSize: MAX_REMEMBERED_FAILURES,
    sizeCalculation: () => 1,
  })

  constructor(table: string) {
    this.#table = table
  }

  /** Notes that the callers are now told of the failures so far. */
  announce(callCount: number): void {
    for (const recent of this.#recent.values())
      for (const failure of recent.slice(since(recent, Number.POSITIVE_INFINITY)))
        failure.callCount = callCount
  }

  fail({ appId, version }: Txn, cause: unknown, callCount: number): void {
    if (this.#passedOver.has(keyOf(appId, version))) return
    const recent = getOrCreate(this.#recent, appId, () => [])
    recent.splice(
      firstIndexWhere(recent.length, (at) => recent[at]!.callCount > callCount),
      0,
      { version, cause, callCount },
    )
    if (recent.length > 2 * MAX_REMEMBERED_FAILURES) recent.splice(0, MAX_REMEMBERED_FAILURES)
    const missing = getOrCreate(this.#missing, appId, () => new Set())
    if (missing.add(version).size > MAX_REMEMBERED_FAILURES) missing.delete(missing.values().next().value!)
  }

  /** Returns the function that judges the writes of a commit, in order, given the versions that the table has. */
  judge(firstCall: number, committed: ReadonlyMap<string, bigint>): (write: Write) => Verdict {
    for (const [appId, recent] of this.#recent) {
      recent.splice(0, since(recent, firstCall))
      if (recent.length === 0) this.#recent.delete(appId)
    }
    const highest = new Map(committed)
    const written = new Set<string>()
    return ({ txn, call }) => {
      if (!txn) return 'write'
      const { appId, version } = txn
      const [before, last] = [committed.get(appId)!, highest.get(appId)!]
      if (version <= last) {
        // Another process, or a lost answer, may have hidden the success of a version that is still `missing`.
        const isPassedOver =
          version <= before
            ? this.#passedOver.has(keyOf(appId, version))
            : this.#missing.get(appId)?.has(version) && !written.has(keyOf(appId, version))
        if (isPassedOver) return txnOvertaken(this.#table, appId, version)
        return version <= before ? 'written' : 'repeat'
      }
      const recent = this.#recent.get(appId) ?? []
      for (let at = since(recent, call); at < recent.length; at++) {
        const failed = recent[at]!
        if (failed.version > last && failed.version < version)
          return heldBack({ table: this.#table, appId, version }, failed.version, failed.cause)
      }
      highest.set(appId, version)
      if (this.#missing.has(appId)) written.add(keyOf(appId, version))
      return 'write'
    }
  }

  /** Notes the versions that have landed, each application's in rising order, on top of those `committed` before. */
  land(txns: readonly Txn[], committed: ReadonlyMap<string, bigint>): void {
    if (this.#missing.size + this.#passedOver.size === 0) return
    for (const { appId, version } of txns) {
      this.#missing.get(appId)?.delete(version)
      this.#passedOver.delete(keyOf(appId, version))
    }
    for (const [appId, highest] of highestVersions(txns)) {
      const missing = this.#missing.get(appId) ?? new Set()
      for (const version of missing) {
        if (version > highest) continue
        missing.delete(version)
        if (version > committed.get(appId)!) this.#passedOver.set(keyOf(appId, version), true)
      }
      if (missing.size === 0) this.#missing.delete(appId)
    }
  }
}

/** Each application's last version, of versions in rising order. */
export function highestVersions(txns: readonly Txn[]): Map<string, bigint> {
  return new Map(txns.map(({ appId, version }) => [appId, version]))
}

/** Where the failures start that a call was made too early to know of. */
function since(recent: readonly Failure[], call: number): number {
  return firstIndexWhere(recent.length, (at) => recent[at]!.callCount >= call)
}

function keyOf(appId: string, version: bigint): string {
  return `${version} ${appId}`
}
