import type { AbortOptions, Catalog, CommitResult, Work } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import { WRITER_MEMBER } from '@firnlake/format/metadata/thinned-history'
import type { Operation } from '@firnlake/format/update/operation'
import type { FormatTypes, TableOperations } from '../adapter/table-operations.js'
import type { IcebergDraft } from './iceberg-draft.js'

/** A change to commit. */
export interface IcebergCommit extends AbortOptions {
  readonly operation: Operation
  /** What made the operation, if it can conflict and then has to be made again. */
  readonly work?: Work
}

/** Iceberg's versions and commits. */
export interface IcebergTypes extends FormatTypes {
  readonly state: TableState
  readonly commit: IcebergCommit
  readonly result: CommitResult
  readonly draft: IcebergDraft
}

export type IcebergOperations = TableOperations<IcebergTypes>

/** A table in a catalog, which holds its pointer and runs the commit loop. */
export function catalogOperations(catalog: Catalog, name: string): IcebergOperations {
  return {
    name,
    storage: catalog.storage,
    runtime: catalog.runtime,
    catalog,
    current: () => catalog.loadTable(name),
    requireWritable: () => catalog.requireWritable(),
    commit: async ({ operation, work, signal }) =>
      work
        ? (await catalog.transact([name], [operation], work, { signal }))[0]!
        : catalog.commit(name, operation, { signal }),
  }
}

/** The member of a snapshot's summary that lets it be thinned, if these are a thinning writer's operations. */
export function writerSummary({ writer }: IcebergOperations, branch: string): Record<string, string> {
  return writer?.isThinnable ? { [WRITER_MEMBER]: branch } : {}
}
