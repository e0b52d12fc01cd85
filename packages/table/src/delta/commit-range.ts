import { MisfitColumn } from '@firnlake/data/read/file-columns'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { operationOf } from '@firnlake/delta/commit/operation'
import { describeFiles } from '@firnlake/delta/files/data-files'
import { MisfitPartition } from '@firnlake/delta/files/partition-values'
import { filePathKey } from '@firnlake/delta/files/paths'
import type { Commit } from '@firnlake/delta/log/commit-file'
import { commitTime } from '@firnlake/delta/log/commit-times'
import { type DeltaLog, versionNotFound } from '@firnlake/delta/log/delta-log'
import { missingCommit } from '@firnlake/delta/log/replay'
import type { DeltaState } from '@firnlake/delta/log/state'
import type { Add } from '@firnlake/delta/protocol/actions'
import { oldestVersion } from '@firnlake/delta/protocol/log-files'
import { definitionOf } from '@firnlake/delta/table/definition'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError } from '@firnlake/model/errors'
import { ALWAYS, type Predicate } from '@firnlake/model/expression/predicate'
import type { SnapshotDiff } from '@firnlake/planner/history/snapshot-diff'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { CommitRange, RangeCommit } from '../adapter/table-adapter.js'
import { planFiles, versionOf } from './versions.js'

/** The commits after `from` up to `last`, or the first `limit` of them. What each changed is worked out from its files, so no change data feed is needed. */
export async function versionRange(
  log: DeltaLog,
  from: number | null,
  last: DeltaState,
  limit = Infinity,
): Promise<CommitRange> {
  if (from !== null && from > last.version) throw versionNotFound(log, from, last.version)
  const first = from === null ? Math.min(oldestVersion(await log.refreshListing()), last.version) : from + 1
  const end = first + limit > last.version ? last : await log.at(first + limit - 1)
  const versions = Array.from({ length: end.version - first + 1 }, (_, index) => first + index)
  let replacedAt = 0
  const commits = await mapConcurrently(versions, 8, async (version): Promise<RangeCommit> => {
    const isStart = from === null && version === first
    const commit = await log.commit(version)
    if (!commit && !isStart) throw missingCommit(log, await log.refreshListing(), version, version)
    if (commit?.metadata && (commit.removes.length > 0 || operationOf(commit) === 'RESTORE'))
      replacedAt = Math.max(replacedAt, version)
    const changesRows =
      !commit ||
      (isStart && version > 0) ||
      [...commit.adds, ...commit.removes].some(({ dataChange }) => dataChange)
    return {
      snapshotId: null,
      version,
      timestampMs: (await commitTime(log, version)) ?? 0,
      operation: commit ? operationOf(commit) : null,
      keepsRows: !changesRows,
      diff: (predicate) =>
        difference(log, { end, replacedAt }, version, isStart ? undefined : commit, predicate),
    }
  })
  return { end: versionOf(log, end), commits }
}

/** A range's last version, and the last version in the range that replaced the schema, as a restore can. */
interface RangeEnd {
  readonly end: DeltaState
  readonly replacedAt: number
}

/** The files that a version's commit added, removed or gave a new deletion vector. Without `commit`, all the version's files count as added. */
async function difference(
  log: DeltaLog,
  { end, replacedAt }: RangeEnd,
  version: number,
  commit: Commit | undefined,
  predicate: Predicate,
): Promise<SnapshotDiff> {
  const definition = definitionOf(log, end)
  const tasksOf = async (
    adds: readonly Add[],
    within: number,
    wanted: Predicate,
  ): Promise<readonly FileTask[]> => {
    const stranger = adds.find(
      ({ partitionValues }) => Object.keys(partitionValues).length !== definition.partitionKeys.length,
    )
    if (stranger) throw repartitioned(log, within)
    const plan = async (): Promise<readonly FileTask[]> =>
      (await planFiles(log, definition, await describeFiles(log, definition, adds), wanted, within)).tasks
    const mustFit =
      adds.length === 0 ||
      within >= replacedAt ||
      (await log.at(within)).metadata.schemaString === end.metadata.schemaString
    if (mustFit) return plan()
    // The files may have wider types than the schema now does. Reading them first tells that from damage.
    try {
      const tasks = await plan()
      const last = versionOf(log, end)
      const reader = new DataFileReader({ ...last, output: last.schema.fields, predicate: ALWAYS })
      for (const task of tasks) for await (const _ of reader.read(task));
      return tasks
    } catch (error) {
      throw isMisfit(error) ? narrowed(log, within, replacedAt) : error
    }
  }
  const adds = commit
    ? commit.adds.filter(({ dataChange }) => dataChange)
    : [...(await log.at(version)).files().live.values()]
  const removes = commit?.removes.filter(({ dataChange }) => dataChange) ?? []
  // A `remove` action may lack the size and partition values of its file, so they are taken from the earlier `add`.
  const before = removes.length > 0 ? await log.at(version - 1) : undefined
  const gone = new Map(
    removes
      .filter((remove) => before!.has(remove))
      .map(({ path }) => [filePathKey(path), before!.files().live.get(filePathKey(path))!]),
  )

  const [added, altered]: [Add[], SnapshotDiff['altered'][number][]] = [[], []]
  for (const add of adds) {
    const earlier = gone.get(filePathKey(add.path))
    gone.delete(filePathKey(add.path))
    if (!earlier) added.push(add)
    else {
      const [[was], [is]] = [
        await tasksOf([earlier], version - 1, ALWAYS),
        await tasksOf([add], version, ALWAYS),
      ]
      if (was && is) altered.push({ before: was, after: is })
    }
  }
  return {
    removed: await tasksOf([...gone.values()], version - 1, predicate),
    added: await tasksOf(added, version, predicate),
    altered,
  }
}

function narrowed({ name: table }: DeltaLog, version: number, replacedAt: number): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The changes to ${table} cannot be read across version ${replacedAt}, which replaced its schema: rows of version ${version} do not fit the columns that it has since. Scan the table afresh, and go on from that version.`,
    { table, version },
  )
}

function repartitioned({ name: table }: DeltaLog, version: number): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The changes to ${table} around version ${version} cannot be read: it has been given other partition columns since. Scan the table afresh, and go on from that version.`,
    { table, version },
  )
}

/** Whether an error, or one of its causes, says that a stored value does not fit the schema. */
function isMisfit(error: unknown): boolean {
  if (error instanceof MisfitColumn || error instanceof MisfitPartition) return true
  return error instanceof Error && isMisfit(error.cause)
}
