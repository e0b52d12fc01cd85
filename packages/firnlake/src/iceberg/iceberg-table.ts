import type { Catalog, CommitResult } from '@firnlake/catalog'
import {
  type ContentFile,
  currentSchema,
  dataFolder,
  nameMappingOf,
  newUuid,
  type Operation,
  partitioningOf,
  prepareAppend,
  requireSameTable,
  StagedFiles,
  schemasByRecency,
  type TableState,
} from '@firnlake/format'
import { planScan, resolveSnapshot, type SnapshotSelector } from '@firnlake/planner'
import type { CommitOptions, PendingWrite, TableFormat, TableVersion, WriteResult } from '../table-format.js'

/** The part of a catalog that one table needs. */
export type TableHome = Pick<Catalog, 'storage' | 'runtime' | 'loadTable' | 'requireWritable' | 'commit'>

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
    const table = await this.home.loadTable(this.name)
    requireSameTable(table, this.#uuid)
    return table
  }

  /** Commits to this table, and never to another that has since taken its name. */
  commit(operation: Operation, signal?: AbortSignal): Promise<CommitResult> {
    const plan: Operation['plan'] = async (table, attempt) => {
      requireSameTable(table, this.#uuid)
      return operation.plan(table, attempt)
    }
    return this.home.commit(this.name, { ...operation, plan }, { signal })
  }

  async resolve(selector: SnapshotSelector): Promise<TableVersion> {
    const table = await this.load()
    const { snapshot, schema } = await resolveSnapshot(table, selector)
    const { storage } = this.home
    return {
      storage,
      schema,
      otherSchemas: schemasByRecency(table.metadata),
      snapshotId: snapshot?.snapshotId ?? null,
      nameMapping: nameMappingOf(table.metadata.properties),
      plan: (predicate, signal) => planScan({ storage, table, snapshot, predicate, signal }),
    }
  }

  async beginWrite({ summary, signal }: CommitOptions): Promise<PendingWrite> {
    this.home.requireWritable()
    const { storage, runtime } = this.home
    const start = await this.load()
    const { metadata } = start
    const files = new StagedFiles(storage)

    const commit = async (added: readonly ContentFile[]): Promise<WriteResult> => {
      if (added.length === 0)
        return { committed: false, snapshotId: metadata.currentSnapshotId ?? null, summary: {} }
      const append = await files.discardOnFailure(() =>
        prepareAppend(start, added, { files, runtime, summary }),
      )
      const { after } = await this.commit(append, signal)
      const { snapshotId } = append
      return {
        committed: true,
        snapshotId,
        summary: (await after.history.snapshot(snapshotId))?.summary ?? {},
      }
    }
    const target = {
      files,
      folder: dataFolder(metadata),
      namePrefix: newUuid(runtime),
      fields: currentSchema(metadata).fields,
      partitioning: partitioningOf(metadata),
      properties: metadata.properties,
      signal,
    }
    return { target, commit }
  }
}
