import { MisfitColumn } from '@firnlake/data/read/file-columns'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { fileDifference } from '@firnlake/delta/commit/file-difference'
import { operationOf } from '@firnlake/delta/commit/operation'
import { describeFiles } from '@firnlake/delta/files/data-files'
import { MisfitPartition } from '@firnlake/delta/files/partition-values'
import { filePathKey } from '@firnlake/delta/files/paths'
import { commitTime } from '@firnlake/delta/log/commit-times'
import { type DeltaLog, versionNotFound } from '@firnlake/delta/log/delta-log'
import { erasureId, isErasing } from '@firnlake/delta/log/erasure-id'
import { thinnedBefore } from '@firnlake/delta/log/kept-history'
import { missingCommit } from '@firnlake/delta/log/replay'
import type { DeltaState } from '@firnlake/delta/log/state'
import { type Add, changesRows, type FileActions } from '@firnlake/delta/protocol/actions'
import { oldestVersion } from '@firnlake/delta/protocol/log-files'
import { definitionOf } from '@firnlake/delta/table/definition'
import { losesColumn } from '@firnlake/delta/table/lost-columns'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { ALWAYS, type Predicate } from '@firnlake/model/expression/predicate'
import type { SnapshotDiff } from '@firnlake/planner/history/snapshot-diff'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { CommitRange, RangeCommit } from '../adapter/table-adapter.js'
import { planFiles, versionOf } from './versions.js'

/**
 * The commits after `from` up to `last`, or the first `limit` of them. What each changed is worked out from its files,
 * so no change data feed is needed. A kept version after a thinned stretch stands for all the commits in that.
 */
export async function versionRange(
  log: DeltaLog,
  from: number | null,
  last: DeltaState,
  limit = Infinity,
): Promise<CommitRange> {
  if (from !== null && from > last.version) throw versionNotFound(log, from, last.version)
  for (let horizon = thinnedBefore(last); ; ) {
    try {
      return await rangeOf(log, from, await versionsAfter(log, from, last.version, limit, horizon), last)
    } catch (error) {
      // The versions may have been thinned after `last`, or while they were read.
      const later = hasCode(error, 'SNAPSHOT_EXPIRED', 'LOG_GAP') ? await log.kept.horizon() : 0
      if (later <= horizon) throw error
      horizon = later
    }
  }
}

/** The first `limit` versions that are left after `from`, up to `last`, which counts even if it has been thinned. */
async function versionsAfter(
  log: DeltaLog,
  from: number | null,
  last: number,
  limit: number,
  horizon: number,
): Promise<number[]> {
  const after = from ?? -1
  const history = after + 1 < horizon ? await log.kept.history() : undefined
  const kept = (history?.versions ?? []).flatMap(({ version }) =>
    version > after && version < last ? version : [],
  )
  const oldest = from === null ? oldestVersion(await log.refreshListing()) : 0
  const first = Math.max(after + 1, Math.min(Math.max(oldest, history?.horizon ?? horizon), last))
  const inLog = Array.from({ length: Math.min(last - first + 1, limit) }, (_, index) => first + index)
  return [...kept, ...inLog].slice(0, limit)
}

async function rangeOf(
  log: DeltaLog,
  from: number | null,
  versions: readonly number[],
  last: DeltaState,
): Promise<CommitRange> {
  const stateAt = async (version: number): Promise<DeltaState> =>
    version === last.version ? last : log.at(version)
  const end = await stateAt(versions.at(-1) ?? last.version)
  if (from !== null && versions.length > 0 && versions[0] !== from + 1) await log.at(from)
  let replacedAt = 0
  const commits = await mapConcurrently(
    [...versions.entries()],
    8,
    async ([index, version]): Promise<RangeCommit> => {
      const previous = versions[index - 1] ?? from
      const commit = await log.commit(version)
      const isOwn = previous === version - 1
      if (!commit && isOwn && version !== last.version)
        throw missingCommit(log, await log.refreshListing(), version, version)
      if (
        commit?.metadata &&
        (commit.removes.some(({ dataChange }) => dataChange) || operationOf(commit) === 'RESTORE')
      )
        replacedAt = Math.max(replacedAt, version)
      const own = isOwn || version === 0 ? commit : undefined
      const keepsRows = own !== undefined && !changesRows(own)
      const filesOf = async (isAfresh: boolean): Promise<StepFiles> => {
        if (own && previous !== null && !isAfresh) return own
        const before = previous === null ? undefined : await log.at(previous)
        const after = await (isAfresh ? log.at(version) : stateAt(version))
        if (!before) return { adds: [...after.files().live.values()], removes: [] }
        return { ...fileDifference(before, after, !keepsRows, 0), before }
      }
      return {
        snapshotId: null,
        version,
        timestampMs: (await commitTime(log, version)) ?? 0,
        operation: commit && (isOwn || previous === null) ? operationOf(commit) : null,
        keepsRows,
        isUndo: own && ['REVERT', 'RESTORE'].includes(operationOf(own) ?? ''),
        diff: async (predicate) => {
          const step = { previous: previous ?? version, version, isStart: previous === null }
          return despiteErasure(log, last, async (isAfresh) =>
            difference(log, { end, replacedAt }, step, await filesOf(isAfresh), predicate),
          )
        },
      }
    },
  )
  return { end: versionOf(log, end), commits, isReplaced: replacedAt > 0 }
}

/** An erasure may have given other files to a version since its commit was read. Then they are read afresh. */
async function despiteErasure(
  log: DeltaLog,
  seen: DeltaState,
  read: (isAfresh: boolean) => Promise<SnapshotDiff>,
): Promise<SnapshotDiff> {
  const isOutdated = (): boolean => erasureId(log.lastSeen) !== erasureId(seen) || isErasing(log.lastSeen)
  try {
    const diff = await read(false)
    if (!isOutdated()) return diff
  } catch (error) {
    await log.noticeErasures()
    if (!isOutdated()) throw error
  }
  return read(true)
}

/** What leads to a version, and the version before it if that has been read. */
type StepFiles = FileActions & { readonly before?: DeltaState }

/** A range's last version, and the last version in the range that replaced the schema, as a restore can. */
interface RangeEnd {
  readonly end: DeltaState
  readonly replacedAt: number
}

/** The files that were added, removed or given a new deletion vector between two versions. At the start of a range, all count as added. */
async function difference(
  log: DeltaLog,
  { end, replacedAt }: RangeEnd,
  { previous, version, isStart }: { previous: number; version: number; isStart: boolean },
  files: StepFiles,
  predicate: Predicate,
): Promise<SnapshotDiff> {
  const definition = definitionOf(log, end)
  const tasksOf = async (
    adds: readonly Add[],
    within: number,
    wanted: Predicate,
  ): Promise<readonly FileTask[]> => {
    const spelling = (keys: readonly string[]): string => String(keys.map((key) => key.toLowerCase()).sort())
    const keys = spelling(definition.partitionKeys)
    const stranger = adds.find(({ partitionValues }) => spelling(Object.keys(partitionValues)) !== keys)
    if (stranger) throw repartitioned(log, within)
    const plan = async (): Promise<readonly FileTask[]> =>
      (await planFiles(log, definition, await describeFiles(log, definition, adds), wanted, within)).tasks
    const mustFit =
      adds.length === 0 ||
      within >= replacedAt ||
      (await log.at(within)).metadata.schemaString === end.metadata.schemaString
    if (mustFit) return plan()
    if (losesColumn(definitionOf(log, await log.at(within)), definition))
      throw narrowed(log, within, replacedAt)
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
  const adds = files.adds.filter(({ dataChange }) => dataChange || isStart)
  const removes = files.removes.filter(({ dataChange }) => dataChange)
  // A `remove` action may lack the size and partition values of its file, so they are taken from the earlier `add`.
  const before = removes.length > 0 ? (files.before ?? (await log.at(previous))) : undefined
  // A file that is not there to be removed may be one that an erasure has replaced.
  if (removes.some((remove) => !before!.has(remove))) await log.noticeErasures()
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
        await tasksOf([earlier], previous, ALWAYS),
        await tasksOf([add], version, ALWAYS),
      ]
      if (was && is) altered.push({ before: was, after: is })
    }
  }
  return {
    removed: await tasksOf([...gone.values()], previous, predicate),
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
