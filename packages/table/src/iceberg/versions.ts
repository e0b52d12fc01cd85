import { positionFileWriter, puffinWriter } from '@firnlake/data/write/delete-writers'
import { fileNamer, type WriteTarget } from '@firnlake/data/write/write-target'
import { requireUnencrypted } from '@firnlake/format/metadata/encryption'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import {
  currentSchema,
  dataFolder,
  defaultSortOrder,
  fenceOf,
  partitioningOf,
  schemasByRecency,
} from '@firnlake/format/metadata/table-metadata'
import { correctTimes } from '@firnlake/format/update/correct-future-times'
import { committedState, TableDraft } from '@firnlake/format/update/table-draft'
import { requireReachableFolder } from '@firnlake/format/update/validate-updates'
import { mapInSteps } from '@firnlake/model/concurrency'
import { invalidArgument } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { CLOCK_SKEW_MS, type Runtime } from '@firnlake/model/runtime'
import { LINEAGE_COLUMNS } from '@firnlake/model/schema/metadata-columns'
import { nameMappingOf } from '@firnlake/model/schema/name-mapping'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import {
  type ResolvedSnapshot,
  resolveSnapshot,
  type SnapshotSelector,
} from '@firnlake/planner/history/time-travel'
import { type FileTask, planScan } from '@firnlake/planner/scan/plan-scan'
import type {
  CommitOptions,
  TableVersion,
  VersionSelector,
  WritableVersion,
  WriteCall,
} from '../adapter/table-adapter.js'
import type { WriterMode } from '../adapter/table-operations.js'
import type { IcebergOperations } from './iceberg-operations.js'

const JUST_NOW_MS = 1000

/** Refuses Delta Lake's way of choosing a version. */
export function snapshotSelector({ version, ...selector }: VersionSelector): SnapshotSelector {
  if (version === undefined) return selector
  throw invalidArgument('version is for Delta Lake tables. An Iceberg table takes snapshotId, ref or asOf.')
}

/** Resolves a selector. If the last commit bears a time in the future, `asOf` goes by when it really landed. */
export async function findSnapshot(
  { storage, runtime }: Pick<IcebergOperations, 'storage' | 'runtime'>,
  table: TableState,
  selector: SnapshotSelector,
): Promise<ResolvedSnapshot> {
  const [{ asOfMs }, nowMs] = [selector, runtime.now()]
  if (
    asOfMs === undefined ||
    asOfMs > nowMs + CLOCK_SKEW_MS ||
    table.metadata.lastUpdatedMs <= nowMs + CLOCK_SKEW_MS
  )
    return resolveSnapshot(table, selector)
  // `asOf: new Date()` was evaluated a moment ago, so the corrected commit is dated a little before now.
  const correction = await correctTimes(table, storage, nowMs, nowMs - JUST_NOW_MS)
  return resolveSnapshot(await TableDraft.of(table, nowMs).apply(correction), selector)
}

/** A snapshot as scans see it. */
export function versionOf(
  storage: Storage,
  table: TableState,
  { snapshot, schema }: ResolvedSnapshot,
): TableVersion {
  // Until a transaction commits, the row ids that it hands out may still shift, so its rows have none.
  const { nextRowId = 0n } = committedState(table).metadata
  const withoutPendingRowId = (task: FileTask): FileTask =>
    (task.file.firstRowId ?? -1n) < nextRowId
      ? task
      : { ...task, file: { ...task.file, firstRowId: undefined } }
  return {
    storage,
    schema,
    columnKey: ({ id }) => String(id),
    specId: table.metadata.defaultSpecId,
    otherSchemas: schemasByRecency(table.metadata),
    snapshotId: snapshot?.snapshotId ?? null,
    snapshot,
    nameMapping: nameMappingOf(table.metadata.properties),
    async plan(predicate, signal, keep, beside) {
      const plan = await planScan({ storage, table, snapshot, predicate, signal, keep, beside })
      return { ...plan, tasks: await mapInSteps(plan.tasks, withoutPendingRowId) }
    },
  }
}

/** What a write starts from. */
export interface WriteStart extends Pick<CommitOptions, 'isolation' | 'signal'> {
  readonly snapshot: Snapshot | undefined
  readonly call: WriteCall
  readonly files: StagedFiles
  readonly runtime: Runtime
  readonly writer?: WriterMode
}

/** The head of a branch as writes see it. */
export function writableVersionOf(
  table: TableState,
  { snapshot, call, files, runtime, isolation, signal, writer }: WriteStart,
): WritableVersion {
  const { metadata } = table
  requireUnencrypted(metadata)
  requireReachableFolder(table)
  const { properties, formatVersion } = metadata
  const operation = call.name === 'update' || call.name === 'merge' ? call.name : 'delete'
  const target: WriteTarget = {
    files,
    folder: dataFolder(metadata),
    newFileName: fileNamer(runtime, metadata.tableUuid),
    partitioning: partitioningOf(metadata),
    sortOrder: defaultSortOrder(metadata),
    properties,
    signal,
  }
  return {
    ...versionOf(files.storage, table, { snapshot, schema: currentSchema(metadata) }),
    tableName: table.name,
    target,
    lastColumnId: metadata.lastColumnId,
    fence: fenceOf(metadata),
    hasStableIds: true,
    lineage: formatVersion >= 3 ? LINEAGE_COLUMNS : [],
    isSerializable: (isolation ?? settings[`${operation}Isolation`](properties)) === 'serializable',
    deleteWriter() {
      // Rewriting a large file for each of a writer's upserts would slow it as the table grows, and its upkeep folds deletes in.
      const defaults = writer && { [`write.${operation}.mode`]: 'merge-on-read' }
      const mode = settings[`${operation}Mode`]({ ...defaults, ...properties })
      // Version 1 has no delete files. A compaction of delete files writes others whatever the mode.
      if (formatVersion === 1 || (mode === 'copy-on-write' && call.name !== 'optimize')) return undefined
      return formatVersion === 2 ? positionFileWriter(target) : puffinWriter(target)
    },
  }
}
