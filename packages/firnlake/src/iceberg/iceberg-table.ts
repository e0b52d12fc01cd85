import type { Catalog, CommitResult } from '@firnlake/catalog'
import { aboutTable, MAIN_BRANCH, type Operation, requireSameTable, type TableState } from '@firnlake/format'
import { mightHoldMatch, requireUndisturbed, resolveSnapshot, type SnapshotSelector } from '@firnlake/planner'
import { invalidArgument } from '../arguments.js'
import type { CommitOptions, FileWork, TableFormat, TableVersion, WriteResult } from '../table-format.js'
import { requireOutsideRerun } from './reruns.js'
import { type TableHome, writesInFlight } from './table-home.js'
import { versionOf } from './versions.js'
import { writeFiles } from './write-files.js'

/** An Iceberg table by name. It holds no version: every call starts from the latest. */
export class IcebergTable implements TableFormat {
  readonly name: string
  readonly home: TableHome
  readonly #uuid: string | undefined

  constructor(home: TableHome, loaded: TableState) {
    this.name = loaded.name
    this.home = home
    this.#uuid = loaded.metadata.tableUuid
  }

  async load(): Promise<TableState> {
    return this.requireSame(await this.home.loadTable(this.name))
  }

  /** Works on the latest version, and on the next if clean-up deletes that one meanwhile. A version that fails twice is damaged. */
  async withLatest<Result>(
    use: (latest: TableState) => Promise<Result>,
    mayHaveVanished: (error: unknown, latest: TableState) => boolean,
  ): Promise<Result> {
    for (let vanished: string | undefined; ; ) {
      const latest = await this.load()
      try {
        return await use(latest)
      } catch (error) {
        if (!mayHaveVanished(error, latest) || vanished === latest.metadataLocation) throw error
        vanished = latest.metadataLocation
      }
    }
  }

  /** Raises `TABLE_REPLACED` for another table that has since taken the name. */
  requireSame(table: TableState): TableState {
    requireSameTable(table, this.#uuid)
    return table
  }

  /** The operation, for this table and no other. */
  guard(operation: Operation): Operation {
    return { ...operation, plan: async (table, attempt) => operation.plan(this.requireSame(table), attempt) }
  }

  async commit(operation: Operation, signal?: AbortSignal): Promise<CommitResult> {
    requireOutsideRerun(this.home, this.name)
    return this.home.commit(this.name, this.guard(operation), { signal })
  }

  /** The catalog, for a call that deletes files and so can be neither undone nor repeated. */
  catalog(call: string): Catalog {
    this.home.requireWritable()
    if (this.home.claimsOfOthers) return this.home as Catalog
    throw invalidArgument(`${call} cannot be part of a transaction. Call it on the table itself.`)
  }

  async resolve(selector: SnapshotSelector): Promise<TableVersion> {
    const table = await this.load()
    const { storage, journal } = this.home
    const version = versionOf(storage, table, await resolveSnapshot(table, selector))
    const { snapshotId, asOfMs, ref: branch = MAIN_BRANCH } = selector
    if (!journal || journal.isolation === 'snapshot' || snapshotId !== undefined || asOfMs !== undefined)
      return version
    if ((await table.history.ref(branch))?.type === 'tag') return version
    return {
      ...version,
      async plan(predicate, signal) {
        const plan = await version.plan(predicate, signal)
        journal.dependOn(
          table,
          requireUndisturbed(storage, table, branch, {
            files: plan.tasks,
            isRelevant: mightHoldMatch(predicate),
          }),
        )
        return plan
      },
    }
  }

  async write(work: FileWork, options: CommitOptions): Promise<WriteResult> {
    requireOutsideRerun(this.home, this.name)
    const [written, pending] = [writeFiles(this, work, options), writesInFlight(this.home)]
    if (!work.usesStream) pending.add(written)
    try {
      return await written
    } catch (error) {
      throw aboutTable(this.name, error)
    } finally {
      pending.delete(written)
    }
  }
}
