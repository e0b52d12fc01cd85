import {
  encodeMetadataFile,
  hasCode,
  type MetadataFile,
  newMetadataLocation,
  newUuid,
  nextMetadataFile,
  StagedFiles,
  type Storage,
  type TableDraft,
} from '@firnlake/format'
import type { CommitTarget, SwapOutcome } from '../commit/commit-target.js'
import { DatabaseBusy, type SqlSession } from './database.js'
import { retireMetadataFiles } from './old-metadata.js'
import { writeWithReceipt } from './receipts.js'
import { extendIndex, type IndexStamp } from './snapshot-index.js'
import type { SqlContext } from './sql-context.js'
import { SqlTurns } from './sql-turns.js'
import type { LoadedTable } from './table-loader.js'
import type { TableKey } from './table-pointers.js'

// Short, so that the commit loop gets to look at its signals and deadlines while the catalog is locked.
const SWAP_PATIENCE_MS = 1000
const MAX_FAILED_COMMITS = 3

/** Writes a metadata file, flushes it with the files that it refers to, and describes it for the index. */
export async function writeMetadataFile(
  location: string,
  file: MetadataFile,
  staged: StagedFiles,
  referenced: readonly StagedFiles[] = [],
): Promise<IndexStamp> {
  const { chunks, layout } = encodeMetadataFile(file)
  await staged.write(location, chunks)
  await StagedFiles.flush([staged, ...referenced])
  return { ...(await staged.storage.stat(location)), metadataLocation: location, layout }
}

/** One table of a SQL catalog, as the commit loop sees it. */
export class SqlCommitTarget implements CommitTarget {
  readonly storage: Storage
  readonly turns: SqlTurns
  readonly #context: SqlContext
  readonly #key: TableKey
  #base: LoadedTable | undefined
  #failedCommits = 0

  constructor(context: SqlContext, key: TableKey) {
    this.storage = context.storage
    this.turns = new SqlTurns(context.database, key, context.runtime)
    this.#context = context
    this.#key = key
  }

  async load(): Promise<LoadedTable> {
    this.#base = await this.#context.loader.load(this.#key)
    return this.#base
  }

  async swap(draft: TableDraft, files: readonly StagedFiles[]): Promise<SwapOutcome> {
    const staged = new StagedFiles(this.storage)
    const base = this.#base!
    this.#base = undefined
    try {
      const outcome = await this.#trySwap(base, draft, staged, files)
      if (outcome.kind === 'lost') await staged.discard()
      return outcome
    } catch (error) {
      await staged.discard()
      // A base whose file has been deleted was superseded long ago.
      const baseIsGone = hasCode(error, 'FILE_NOT_FOUND') && error.details.file === base.metadataLocation
      if (error instanceof DatabaseBusy || baseIsGone) return { kind: 'lost' }
      throw error
    }
  }

  async #trySwap(
    base: LoadedTable,
    draft: TableDraft,
    staged: StagedFiles,
    files: readonly StagedFiles[],
  ): Promise<SwapOutcome> {
    const { pointers, loader, runtime } = this.#context
    const { file, unlogged } = nextMetadataFile(await base.readFile(), draft)
    const token = newUuid(runtime)
    const location = newMetadataLocation(file.metadata, token, base.metadataLocation)
    const stamp = await writeMetadataFile(location, file, staged, files)

    const transaction = async (sql: SqlSession): Promise<{ deletable: string[] } | undefined> => {
      if (!(await pointers.swap(sql, this.#key, base.metadataLocation, location))) return undefined
      const added = { snapshots: draft.addedSnapshots, log: draft.addedLog, refs: draft.changedRefs }
      if (base.index) await extendIndex(sql, base.index, stamp, file.metadata, added)
      await this.turns.endWith(sql)
      const old = {
        metadata: file.metadata,
        locations: unlogged,
        fileBytes: stamp.size,
        nowMs: runtime.now(),
      }
      return { deletable: await retireMetadataFiles(sql, old) }
    }
    const outcome = await writeWithReceipt(this.#context, token, transaction, {
      patienceMs: SWAP_PATIENCE_MS,
    })

    if (outcome.kind === 'unknown') return outcome
    if (outcome.kind === 'fenced' && ++this.#failedCommits >= MAX_FAILED_COMMITS) throw outcome.cause
    if (outcome.kind === 'fenced' || !outcome.result) return { kind: 'lost' }
    this.#failedCommits = 0
    this.turns.ended()
    loader.remember(location, file, base.metadataLocation)
    this.#context.deleteInBackground(outcome.result.deletable)
    return { kind: 'landed' }
  }
}
