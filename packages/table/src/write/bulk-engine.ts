import type { ZCurve } from '@firnlake/data/compute/z-order'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { SortOrder } from '@firnlake/model/partition/sort-order'
import type { Storage } from '@firnlake/model/storage/storage'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { WritableVersion } from '../adapter/table-adapter.js'
import type { ChangedRows } from './change-rows.js'
import type { Clause, MergeClauses, RowProgram } from './clauses.js'
import type { MergeInput } from './merge-input.js'
import type { ChangeOptions } from './options.js'

/** What a merge's keys must be like. */
export interface KeyChecks {
  readonly allowsNullKeys: boolean
  readonly allowsRepeatedKeys: boolean
}

/** Does large jobs as SQL's statements do them, on DuckDB. SQL is built on tables, so whoever opens a catalog hands it in. */
export interface BulkEngine {
  /** Work on files with this many rows in all is large. For less, loading DuckDB would cost more than it saves. */
  readonly fromRows: number
  /** A merge's source is held in memory up to this size. */
  readonly fromSourceBytes: number
  /** The catalog's folder for temporary files, if it was given one. */
  readonly spillFolder: string | undefined
  update(version: WritableVersion, clause: Clause, options: ChangeOptions): Promise<ChangedRows>
  /** Puts all the input's rows in temporary files, and lends `use` the function that merges them into a version. */
  withSource<Result>(
    input: MergeInput,
    checks: KeyChecks | undefined,
    options: ChangeOptions & Pick<MergeClauses, 'targetWhere'>,
    use: (run: (program: RowProgram, version: WritableVersion) => Promise<ChangedRows>) => Promise<Result>,
  ): Promise<Result>
  /** Writes the files' live rows in an order. Resolves to `undefined` if DuckDB cannot sort by it, or lacks the memory. */
  sort(
    version: WritableVersion,
    files: readonly FileTask[],
    order: SortOrder | ZCurve,
  ): Promise<ContentFile[] | undefined>
}

/** By the catalog's storage, since every handle on its tables has that, in a transaction too. */
const engines = new WeakMap<Storage, BulkEngine>()

export function setBulkEngine(storage: Storage, engine: BulkEngine): void {
  engines.set(storage, engine)
}

/** A table that was opened without a catalog has none. */
export function bulkEngineOf({ storage }: { readonly storage: Storage }): BulkEngine | undefined {
  return engines.get(storage)
}

/** The engine, if work on these files is large. */
export function bulkEngineFor(version: WritableVersion, files: readonly FileTask[]): BulkEngine | undefined {
  const engine = bulkEngineOf(version)
  return engine && files.reduce((sum, { file }) => sum + file.recordCount, 0) >= engine.fromRows
    ? engine
    : undefined
}
