import { vectorWriter } from '@firnlake/data/write/delete-writers'
import { fileNamer, type WriteTarget } from '@firnlake/data/write/write-target'
import { fenceIn, requireUnvacuumed } from '@firnlake/delta/commit/retention'
import { type DeltaFile, describeFiles, withRecordCounts } from '@firnlake/delta/files/data-files'
import { newVectorFile } from '@firnlake/delta/files/deletion-vectors'
import { partitionFolders } from '@firnlake/delta/files/partition-values'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import { type Definition, definitionOf } from '@firnlake/delta/table/definition'
import type { SchemaWriter } from '@firnlake/delta/table/schema-writer'
import { deltaSettings, writeProperties } from '@firnlake/delta/table/settings'
import { requireTextLimits } from '@firnlake/delta/table/text-limits'
import { requireRemovableRows } from '@firnlake/delta/table/writability'
import { mapInSteps } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import type { Predicate } from '@firnlake/model/expression/predicate'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { FileTask, ScanPlan } from '@firnlake/planner/scan/plan-scan'
import { FilePruner } from '@firnlake/planner/scan/prune-files'
import type { TableVersion, WritableVersion } from '../adapter/table-adapter.js'

/** A scan's plan, with the `add` action of each file in it. */
export interface DeltaPlan extends ScanPlan {
  readonly files: readonly DeltaFile[]
}

/** Prunes files by partition value, then by statistics. If they are of a `pastVersion`, it fails where a vacuum has taken one that is left. */
export async function planFiles(
  log: DeltaLog,
  { partitioning }: Definition,
  candidates: readonly DeltaFile[],
  predicate: Predicate,
  pastVersion?: number,
): Promise<DeltaPlan> {
  const pruner = new FilePruner(predicate, partitioning)
  const kept: DeltaFile[] = []
  let inPartitions = 0
  await mapInSteps(candidates, (candidate) => {
    if (!pruner.partitionMightMatch(candidate.file)) return
    inPartitions++
    if (pruner.metricsMightMatch(candidate.file)) kept.push(candidate)
  })
  if (pastVersion !== undefined) {
    const adds = kept.map(({ add }) => add)
    await requireUnvacuumed(log, pastVersion, adds)
  }
  const files = await withRecordCounts(log, kept)
  const tasks = await mapInSteps(
    files,
    ({ file, vector }): FileTask => ({
      file,
      partitioning,
      deletes: vector ? [{ ...UNLISTED, file: vector }] : [],
      allRowsMatch: pruner.mustMatch(file),
      sequenceNumber: 0,
      manifestPath: '',
    }),
  )
  return {
    files,
    tasks,
    deleteFiles: tasks.flatMap(({ deletes }) => deletes),
    pruning: {
      manifestsRead: 0,
      manifestsSkipped: 0,
      filesInSkippedManifests: 0,
      filesSkippedByPartition: candidates.length - inPartitions,
      filesSkippedByBounds: inPartitions - kept.length,
    },
  }
}

/** An `add` action names its own deletion vector, so the sequence numbers that Iceberg matches deletes by are not needed. */
const UNLISTED: Omit<ManifestEntry, 'file'> = {
  status: 'existing',
  snapshotId: 0n,
  sequenceNumber: 0,
  fileSequenceNumber: 0,
  manifestPath: '',
}

/** A version as scans see it. */
export function versionOf(
  log: DeltaLog,
  state: DeltaState,
  isPast = false,
): Omit<TableVersion, 'plan'> & { plan(...args: Parameters<TableVersion['plan']>): Promise<DeltaPlan> } {
  const definition = definitionOf(log, state)
  const { schema, nameMapping, matchesByName, rebasesCalendar } = definition
  return {
    storage: log.storage,
    schema,
    // Without column mapping, ids go by position. A column's name in its files lasts either way.
    columnKey: ({ id }) => definition.facts.get(id)!.physicalName,
    specId: definition.partitioning.spec.specId,
    otherSchemas: [],
    snapshotId: null,
    version: state.version,
    nameMapping,
    matchesByName,
    rebasesCalendar,
    requireKept: isPast
      ? () => requireUnvacuumed(log, state.version, [...state.files().live.values()])
      : undefined,
    async plan(predicate, signal) {
      throwIfAborted(signal)
      const files = await describeFiles(log, definition, state.files().live.values())
      return planFiles(log, definition, files, predicate, isPast ? state.version : undefined)
    },
  }
}

/** What a write starts from. */
export interface WriteStart {
  readonly files: StagedFiles
  readonly columns: SchemaWriter
  readonly isSerializable: boolean
  readonly signal: AbortSignal | undefined
  /** Filled, by path, with each file that the write plans to read. The commit needs their actions to remove them. */
  readonly planned: Map<string, DeltaFile>
}

/** The latest version as writes see it. */
export function writableVersionOf(log: DeltaLog, state: DeltaState, start: WriteStart): WritableVersion {
  const { files, columns, isSerializable, signal, planned } = start
  const definition = definitionOf(log, state)
  const version = versionOf(log, state)
  const limitsText = [...definition.facts.values()].some(({ textType }) => textType)
  const target: WriteTarget = {
    files,
    folder: log.location,
    newFileName: fileNamer(log.runtime, state.metadata.id),
    partitioning: definition.partitioning,
    properties: writeProperties(definition.configuration),
    naming: columns.naming,
    checkRows: limitsText ? (batch) => requireTextLimits(batch, definition.facts) : undefined,
    foldersOf: (partition) => partitionFolders(definition, partition),
    signal,
  }
  const writesVectors =
    deltaSettings.writesVectors(definition.configuration) &&
    state.protocol.readerFeatures?.includes('deletionVectors')
  return {
    ...version,
    async plan(predicate, signal) {
      const plan = await version.plan(predicate, signal)
      for (const each of plan.files) planned.set(each.file.path, each)
      return plan
    },
    columnKey: (field) => columns.naming(field, false).name,
    tableName: log.name,
    target,
    lastColumnId: definition.lastColumnId,
    fence: fenceIn(state),
    hasStableIds: false,
    lineage: [],
    isSerializable,
    requireRemovableRows: () => requireRemovableRows(log, state),
    deleteWriter: () =>
      writesVectors ? vectorWriter(target, newVectorFile(log, state.metadata.id)) : undefined,
  }
}
