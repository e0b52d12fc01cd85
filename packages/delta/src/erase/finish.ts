import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { throwIfAborted, unlessMissing } from '@firnlake/model/errors'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { canonicalLocation, joinLocation } from '@firnlake/model/storage/location'
import { cautiousNow, checkpoint } from '../commit/checkpoints.js'
import { commitWork } from '../commit/commit.js'
import { commitInfo, type DeltaOperation } from '../commit/operation.js'
import { pathsOf } from '../commit/retention.js'
import { readCheckpoint } from '../log/checkpoint-reader.js'
import { inCommitTimestamp } from '../log/commit-file.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId, erasureTxn, isErasing, PLAN_PREFIX } from '../log/erasure-id.js'
import { type ErasurePlan, planPath, readPlan } from '../log/erasure-plan.js'
import { fateOf, revisedState, settled, switched } from '../log/erasure-revision.js'
import { readCommits } from '../log/replay.js'
import type { DeltaState } from '../log/state.js'
import { actionsOf, type FileAction } from '../protocol/actions.js'
import { type Checkpoint, listLog, logPath, objectStoreOf } from '../protocol/log-files.js'
import { deleteDrafts, deleteLeftovers, deleteSummaries } from './leftovers.js'
import { LogRewriter } from './log-rewriter.js'

/**
 * Carries out the plan of the erasure that is under way, if there is one. Every step can be repeated, by any number of
 * processes at once. `remove` deletes the files that the log no longer needs.
 */
export async function finishErasure(
  log: DeltaLog,
  remove: (files: readonly string[]) => Promise<void>,
  options: MaintenanceOptions,
): Promise<void> {
  const head = await log.wholeHead()
  const [latest, id] = [head.state, erasureId(head.state)]
  if (!isErasing(latest)) return
  await log.flush(head)
  const [plan, status] = [
    await readPlan(log, id),
    await log.storage.stat(planPath(log, id)).catch(unlessMissing),
  ]
  if (plan && status) {
    // From here on the latest version is read from this checkpoint, and none of the files that are about to change.
    await checkpoint(log, latest, await cautiousNow(log, latest))
    await deleteDrafts(log)
    await rewriteLog(log, latest, plan, remove, options)
    await deleteLeftovers(log, status.modifiedMs)
  }

  // No plan is being written while an erasure is under way, so the others are those of processes that died.
  const plans = (await listLog(log)).names.filter((name) => name.startsWith(PLAN_PREFIX))
  if (erasureId(await log.latest()) !== id) return
  await inDeleteBatches(
    log.storage,
    plans.map((name) => logPath(log, name)),
  )
  const end: DeltaOperation['plan'] = async (now) =>
    erasureId(now) === id
      ? actionsOf({
          info: commitInfo(now.version, { operation: 'ERASE END', ...plan?.note }),
          txns: [erasureTxn(id + 1)],
        })
      : undefined
  await log.reload()
  await commitWork(log, { canRunAgain: () => false, prepare: async () => ({ plan: end }) })
  // This supersedes any checkpoint that another engine is still making from what it had cached.
  const { state } = await log.wholeHead()
  await checkpoint(log, plan ? revisedState(plan, state) : state, await cautiousNow(log, state))
}

async function rewriteLog(
  log: DeltaLog,
  latest: DeltaState,
  plan: ErasurePlan,
  remove: (files: readonly string[]) => Promise<void>,
  options: MaintenanceOptions,
): Promise<void> {
  const listing = await listLog(log)
  const commits: { version: number; changes: boolean; hasOwnTime: boolean }[] = []
  // Since the plan was made, another engine may have restored one of its files and given it a new deletion vector.
  const needed = new Set<string>()
  const spare = (adds: Iterable<FileAction>): void => {
    for (const add of adds)
      for (const path of fateOf(plan, add) ? [] : pathsOf(log, add)) needed.add(canonicalLocation(path))
  }
  spare(latest.files().live.values())
  for await (const [version, commit] of readCommits(log, listing.commits[0]!, listing.latest)) {
    throwIfAborted(options.signal)
    if (!commit) continue
    spare(commit.adds)
    const changes =
      version in plan.infos || namesAny(plan, commit.adds, commit.removes, commit.changeFiles ?? [])
    commits.push({ version, changes, hasOwnTime: inCommitTimestamp(commit) !== undefined })
  }
  const checkpoints = await changingCheckpoints(log, plan, listing.checkpoints)
  const changed = commits.filter(({ changes }) => changes)
  const newestFirst = [...changed, ...checkpoints].sort((a, b) => b.version - a.version)

  const rewriter = new LogRewriter(log, latest, plan, options.signal)
  const tick = ticker(options, 'rewriting', newestFirst.length + changed.length)
  await deleteSummaries(log, listing, newestFirst.at(-1)?.version ?? Infinity)
  if (objectStoreOf(log) && changed.length > 0) {
    const byFiles = changed.every(({ hasOwnTime }) => hasOwnTime)
      ? []
      : commits.filter((each) => !each.hasOwnTime)
    await rewriter.saveTimes(byFiles.flatMap(({ version, changes }) => (changes ? [] : version)))
  }
  for (const each of newestFirst) {
    if ('files' in each) await rewriter.checkpoint(each)
    else await rewriter.commit(each.version, (commit) => switched(plan, commit, plan.infos[each.version]))
    tick()
  }
  await rewriter.keptHistory()
  // Deleted first, so that a reader which still has one of these files fails, instead of reading it beside its successor.
  const doomed = plan.doomed.map((path) => joinLocation(log.location, path))
  await remove(doomed.filter((path) => !needed.has(canonicalLocation(path))))
  for (const { version } of changed) {
    await rewriter.commit(version, (commit) => settled(plan, switched(plan, commit, plan.infos[version])))
    tick()
  }
  // Another engine may have made a checkpoint meanwhile from what it had cached.
  const known = new Set(listing.checkpoints.map(({ version }) => version))
  const late = (await listLog(log)).checkpoints.filter(({ version }) => !known.has(version))
  for (const each of await changingCheckpoints(log, plan, late)) await rewriter.checkpoint(each)
}

async function changingCheckpoints(
  log: DeltaLog,
  plan: ErasurePlan,
  checkpoints: readonly Checkpoint[],
): Promise<Checkpoint[]> {
  const changing: Checkpoint[] = []
  for (const each of checkpoints) {
    const files = (await readCheckpoint(log, each).catch(unlessMissing))?.files()
    if (files && namesAny(plan, files.live.values(), files.tombstones.values())) changing.push(each)
  }
  return changing
}

function namesAny(plan: ErasurePlan, ...lists: Iterable<FileAction>[]): boolean {
  return lists.some((files) => [...files].some((file) => fateOf(plan, file)))
}
