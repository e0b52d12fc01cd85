import { newMetadataLocation } from '@firnlake/format/metadata/file-names'
import { type HistoryContent, type TableState, wholeHistory } from '@firnlake/format/metadata/history'
import type { MetadataFile } from '@firnlake/format/metadata/metadata-file'
import { encodeMetadataFile } from '@firnlake/format/metadata/metadata-sections'
import { nextMetadataFile } from '@firnlake/format/update/next-metadata'
import type { TableDraft } from '@firnlake/format/update/table-draft'
import { totalLength } from '@firnlake/model/bytes'
import { hasCode } from '@firnlake/model/errors'
import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { newFileUuid } from '@firnlake/model/storage/file-marks'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { compareDatums } from '@firnlake/model/values/datum'
import { formatTableName } from '../../api/names.js'
import { type CommitQueue, combineQueues } from '../../commit/commit-queue.js'
import { type CommitTarget, type SwapOutcome, wasSuperseded } from '../../commit/commit-target.js'
import { markerLocation } from '../../folders/pending-markers.js'
import { DatabaseBusy, type SqlDatabase, type SqlTransaction } from '../database/database.js'
import { writeWithReceipt } from '../database/receipts.js'
import type { TableKey } from '../database/table-key.js'
import { extendIndex, type IndexStamp, rebuildIndex } from '../snapshot-index/index-rows.js'
import type { LoadedTable, TableLoader } from '../tables/table-loader.js'
import type { TablePointers } from '../tables/table-pointers.js'
import { retireMetadataFiles } from './old-metadata.js'
import { SqlCommitQueue } from './sql-commit-queue.js'
import { swapMetadataPointer } from './swap-metadata-pointer.js'

// Short, so that the commit loop gets to look at its signals and deadlines while the catalog is locked.
const SWAP_PATIENCE_MS = 1000
const MAX_FAILED_COMMITS = 3

/** The parts of a SQL catalog that its commits share. */
export interface SqlContext {
  readonly catalogId: string
  readonly database: SqlDatabase
  readonly pointers: TablePointers
  readonly loader: TableLoader
  readonly storage: Storage
  readonly runtime: Runtime
  /** Starts deleting files that nothing needs. No commit waits for it, but closing the catalog does. */
  deleteInBackground(locations: readonly string[]): void
}

/** Ends a transaction that found a pointer moved, undoing whatever it had done to other tables. */
class LostRace extends Error {}

/** Writes a metadata file, and describes it for the index. */
export async function writeMetadataFile(
  location: string,
  file: MetadataFile,
  staged: StagedFiles,
): Promise<IndexStamp> {
  const { chunks, sections } = encodeMetadataFile(file)
  await staged.write(location, chunks)
  const status = staged.storage.objectStore?.(location)
    ? { size: totalLength(chunks), modifiedMs: 0 }
    : await staged.storage.stat(location)
  return { ...status, metadataLocation: location, sections }
}

/** A table's next version, written and waiting for the swap. */
interface NextVersion {
  readonly draft: TableDraft
  readonly file: MetadataFile
  readonly stamp: IndexStamp
  readonly unlogged: readonly string[]
  /** The whole history, if the commit removes, replaces or corrects some of it, so that the index must be rebuilt. */
  readonly history: HistoryContent | undefined
}

async function writeVersion(
  location: string,
  base: LoadedTable,
  draft: TableDraft,
  staged: StagedFiles,
): Promise<NextVersion> {
  const { file, unlogged } = nextMetadataFile(await base.readFile(), draft, base.fileBytes)
  const rewritesHistory =
    draft.removedSnapshots.size + draft.replacedSnapshots.size > 0 || draft.timeCorrection !== undefined
  const history = rewritesHistory ? await wholeHistory(draft) : undefined
  return { draft, file, unlogged, history, stamp: await writeMetadataFile(location, file, staged) }
}

/** Tables of a SQL catalog, as the commit loop sees them. */
export class SqlCommitTarget implements CommitTarget {
  readonly storage: Storage
  readonly writesMetadata = true
  readonly queue: CommitQueue
  readonly #context: SqlContext
  readonly #keys: readonly TableKey[]
  readonly #queues: readonly SqlCommitQueue[]
  #bases: readonly LoadedTable[] = []
  #failedCommits = 0

  constructor(context: SqlContext, keys: readonly TableKey[]) {
    const inOrder = keys.toSorted((a, b) => compareDatums(formatTableName(a), formatTableName(b)))
    this.#queues = inOrder.map((key) => new SqlCommitQueue(context.database, key, context.runtime))
    this.storage = context.storage
    this.queue = combineQueues(this.#queues)
    this.#context = context
    this.#keys = keys
  }

  async load(): Promise<TableState[]> {
    this.#bases = await this.#context.loader.load(this.#keys)
    return [...this.#bases]
  }

  async swap(drafts: readonly TableDraft[], files: readonly StagedFiles[]): Promise<SwapOutcome> {
    const staged = new StagedFiles(this.storage)
    const locations: string[] = []
    const markerOf = (location: string): string => markerLocation(location, this.#context.catalogId)
    try {
      const versions: (NextVersion | undefined)[] = []
      for (const [index, draft] of drafts.entries()) {
        const base = this.#bases[index]!
        if (draft.updates.length === 0) {
          versions.push(undefined)
          continue
        }
        const uuid = newFileUuid(this.#context.runtime, draft.metadata.tableUuid)
        const location = newMetadataLocation(draft.metadata, uuid, base.metadataLocation)
        locations.push(location)
        const marked = staged.write(markerOf(location), [])
        // On an object store the two requests go together, which saves a round trip.
        if (!this.storage.objectStore?.(location)) await marked
        const written = writeVersion(location, base, draft, staged)
        await Promise.allSettled([marked, written])
        versions.push(await marked.then(() => written))
      }
      await StagedFiles.flush([staged, ...files])
      const outcome = await this.#publish(versions)
      if (outcome.kind === 'landed') await deleteQuietly(this.storage, locations.map(markerOf))
      return outcome
    } catch (error) {
      // A metadata file that cannot be deleted keeps its marker, or it would pass for a commit that landed.
      for (const location of locations)
        await this.storage
          .delete(location)
          .then(() => this.storage.delete(markerOf(location)))
          .catch(() => undefined)
      if (error instanceof LostRace || error instanceof DatabaseBusy || wasSuperseded(error, this.#bases))
        return { kind: 'lost' }
      // An erasure that has won the race deletes the loser's files at once.
      if (hasCode(error, 'FILE_NOT_FOUND') && (await this.#hasMoved())) return { kind: 'lost' }
      this.#failedCommits = 0
      throw error
    } finally {
      this.#bases = []
    }
  }

  async #hasMoved(): Promise<boolean> {
    const now = await this.#context.loader.load(this.#keys)
    return now.some(
      ({ metadataLocation }, index) => metadataLocation !== this.#bases[index]!.metadataLocation,
    )
  }

  async #publish(versions: readonly (NextVersion | undefined)[]): Promise<SwapOutcome> {
    const { loader, runtime } = this.#context
    const transaction = async (sql: SqlTransaction): Promise<string[]> => {
      const deletable: string[] = []
      for (const [index, version] of versions.entries())
        deletable.push(...(await this.#commitTable(sql, index, version)))
      for (const queue of this.#queues) await queue.leaveDuringSwap(sql)
      return deletable
    }
    const outcome = await writeWithReceipt(this.#context, newUuid(runtime), transaction, {
      patienceMs: SWAP_PATIENCE_MS,
      tables: this.#keys,
    })
    if (outcome.kind === 'unknown') return outcome
    if (outcome.kind === 'fenced')
      throw ++this.#failedCommits < MAX_FAILED_COMMITS ? new LostRace() : outcome.cause

    this.#failedCommits = 0
    for (const queue of this.#queues) queue.markLeft()
    for (const [index, version] of versions.entries())
      if (version) loader.remember(this.#bases[index]!, version.stamp.metadataLocation, version.file)
    this.#context.deleteInBackground(outcome.result)
    return { kind: 'landed' }
  }

  /**
   * Swaps one table's pointer and updates its index, and returns the old metadata files that may now be deleted.
   * For a table that was only read, it just checks that the pointer has not moved.
   */
  async #commitTable(
    sql: SqlTransaction,
    position: number,
    version: NextVersion | undefined,
  ): Promise<string[]> {
    const { pointers, runtime } = this.#context
    const [key, { metadataLocation: from, index }] = [this.#keys[position]!, this.#bases[position]!]
    const isInPlace = version
      ? await swapMetadataPointer(sql, pointers, key, from, version.stamp.metadataLocation)
      : (await pointers.location(sql, key)) === from
    if (!isInPlace) throw new LostRace()
    if (!version) return []

    const { draft, file, stamp, unlogged } = version
    const { metadata } = file
    const added = { snapshots: draft.addedSnapshots, log: draft.addedLog, refs: draft.changedRefs }
    if (index && version.history) await rebuildIndex(sql, runtime, key, stamp, metadata, version.history)
    else if (index) await extendIndex(sql, index, stamp, metadata, added)
    return retireMetadataFiles(sql, metadata, unlogged, stamp.size, runtime.now())
  }
}
