import { sharingThread } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import { cautiousNow } from '../commit/checkpoints.js'
import { commitWork } from '../commit/commit.js'
import { type ConsumerHold, consumerHolds } from '../commit/consumers.js'
import { fileDifference } from '../commit/file-difference.js'
import { commitInfo, type DeltaOperation } from '../commit/operation.js'
import { isFarAfter } from '../log/clock-errors.js'
import type { Commit } from '../log/commit-file.js'
import { commitTimes, retentionTimes } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId } from '../log/erasure-id.js'
import {
  HISTORY_APP_ID,
  historyId,
  historyPath,
  type KeptHistory,
  type KeptVersion,
  keptFrom,
  newHistoryId,
  packText,
} from '../log/kept-history.js'
import { encodeSegment, type SegmentStep } from '../log/kept-segment.js'
import { readCommits } from '../log/replay.js'
import type { DeltaState } from '../log/state.js'
import { actionsOf } from '../protocol/actions.js'
import { logGap } from '../protocol/log-files.js'
import {
  isChange,
  isChosenChange,
  keptForMs,
  lastChangesBeforeChosen,
  readNext,
  versionsToKeep,
} from './choose-versions.js'
import { spansAfter } from './file-spans.js'
import { releasedBy } from './recent-passes.js'

/** So many commits after the horizon are dated too, since only later commits show that a clock ran ahead. */
const WITNESSES = 100

/**
 * Moves the horizon from `start` to a later version: saves the versions in between that must stay, and commits the new
 * index. It deletes nothing. Resolves to how many versions are no longer kept, or `undefined` if it had no effect.
 */
export async function moveHorizon(
  log: DeltaLog,
  latest: DeltaState,
  start: DeltaState,
  horizon: number,
  signal: AbortSignal | undefined,
): Promise<number | undefined> {
  const { configuration } = latest.metadata
  const [id, nowMs] = [newHistoryId(log.runtime, horizon), await cautiousNow(log, latest)]
  log.kept.clear()
  // If an ordinary clean-up has taken the log past the last horizon, all before that has expired.
  const index = await log.kept.historyAt(latest)
  const earlier = index?.horizon === start.version ? index : undefined

  const commits: Commit[] = []
  for await (const [version, commit] of readCommits(log, start.version, horizon)) {
    throwIfAborted(signal)
    if (!commit && version > start.version) throw logGap(log, version)
    commits.push(commit ?? { ...actionsOf(), version })
  }
  if (await mayBeMisdated(log, commits)) return undefined
  const added = await describeVersions(log, commits, latest, id)
  const all = [...(earlier?.versions ?? []), ...added]
  const versions = versionsToKeep(all, await consumerHolds(log, latest, nowMs), configuration, nowMs)
  const history: KeptHistory = {
    horizon,
    horizonMs: added.at(-1)!.untilMs,
    sinceMs: earlier?.sinceMs ?? added[0]!.fromMs,
    versions,
    files: await spansAfter(earlier?.files ?? [], start, commits.slice(1), versions),
  }
  const steps = await stepsOf(start, commits, versions)
  const released = await releasedBy(commits.slice(1), earlier?.files ?? [], history.files)
  // A pass by a clock that ran far ahead must not stay for as long.
  const recent = (index?.passes ?? []).filter(
    ({ atMs }) =>
      atMs > nowMs - settings.thinningGraceMs(configuration) &&
      atMs <= log.runtime.now() + keptForMs(configuration),
  )

  const files = new StagedFiles(log.storage)
  // Half of what a consumer is spared, or one that merely goes on reading would stop every pass.
  const margin = Math.ceil(settings.consumerMaxUnmergedCommits(configuration) / 2)
  const dropsNear = (hold: ConsumerHold): boolean =>
    readNext(hold, all, margin).some(({ version }) => keptFrom(versions, version)?.version !== version)
  const plan: DeltaOperation['plan'] = async (now) => {
    if (historyId(now) !== historyId(latest) || now.metadata.id !== latest.metadata.id) return undefined
    if (erasureId(now) !== erasureId(latest)) return undefined
    // Meanwhile, a consumer may have come to one of the dropped versions, or just before it.
    if ((await consumerHolds(log, now, nowMs)).some(dropsNear)) return undefined
    return actions
  }
  const actions = actionsOf({
    info: commitInfo(latest.version, { operation: 'THIN HISTORY', parameters: { horizon: String(horizon) } }),
    // `delta.setTransactionRetentionDuration` counts from this time, and must not end before the versions expire.
    txns: [{ appId: HISTORY_APP_ID, version: BigInt(id), lastUpdated: nowMs + keptForMs(configuration) }],
  })
  const { commit } = await commitWork(log, {
    signal,
    writer: { isThinnable: true },
    canRunAgain: () => false,
    prepare: () =>
      files.discardOnFailure(async () => {
        if (steps.length > 0) await files.write(historyPath(log, id, 'segment'), [await encodeSegment(steps)])
        const passes = [...recent, { ...released, atMs: log.runtime.now() }]
        const text = JSON.stringify({ ...history, passes })
        await files.write(historyPath(log, id, 'index'), [await packText([text])])
        return { files, plan }
      }),
  })
  return commit && all.length - versions.length
}

/** Whether the commits' dates depend on our clock being right. If it is behind, the index would date them too early for good. */
async function mayBeMisdated(log: DeltaLog, commits: readonly Commit[]): Promise<boolean> {
  const nowMs = log.runtime.now()
  if (!commits.some(({ info }) => typeof info?.timestamp === 'number' && isFarAfter(info.timestamp, nowMs)))
    return false
  const last = commits.at(-1)!.version + WITNESSES
  const [ours, theirs] = [await commitTimes(log, { last }), await commitTimes(log, { last, nowMs: Infinity })]
  for (const { version } of commits)
    if (isFarAfter(await theirs.timeOf(version), await ours.timeOf(version))) return true
  return false
}

/** The version of each commit but the last, as an index would list it. */
async function describeVersions(
  log: DeltaLog,
  commits: readonly Commit[],
  latest: DeltaState,
  segment: string,
): Promise<KeptVersion[]> {
  const last = commits.at(-1)!.version + WITNESSES
  const [likely, cautious] = [await commitTimes(log, { last }), await retentionTimes(log, last)]
  const lastChanges = lastChangesBeforeChosen(await upToChange(log, commits, Math.min(last, latest.version)))
  const described: KeptVersion[] = []
  for (const [at, next] of commits.slice(1).entries()) {
    const commit = commits[at]!
    const untilMs = await likely.timeOf(next.version)
    const replacedByMs = Math.max(untilMs, await cautious.timeOf(next.version))
    // Another process has deleted the commit since it was read.
    if (Number.isNaN(replacedByMs)) throw logGap(log, next.version)
    described.push({
      version: commit.version,
      // A log may start with a checkpoint whose commit is gone.
      fromMs: described.at(-1)?.untilMs ?? (await likely.timeOf(commit.version)) ?? untilMs - 1,
      untilMs,
      replacedByMs,
      isPinned: isChosenChange(commit) || isChosenChange(next) || lastChanges.has(commit),
      segment,
    })
  }
  return described
}

/** The commits, and those after them as far as a change or the version `last`, so that they do not end on a compaction. */
async function upToChange(log: DeltaLog, commits: readonly Commit[], last: number): Promise<Commit[]> {
  const all = [...commits]
  while (!isChange(all.at(-1)!) && all.at(-1)!.version < last) {
    const next = await log.commit(all.at(-1)!.version + 1)
    if (!next) break
    all.push(next)
  }
  return all
}

/** The segment of those of the commits that are kept. The first of the commits gave `start`. */
async function stepsOf(
  start: DeltaState,
  commits: readonly Commit[],
  kept: readonly KeptVersion[],
): Promise<SegmentStep[]> {
  const steps: SegmentStep[] = []
  let state = start
  let previous: DeltaState | undefined
  for (const commit of commits) {
    if (commit.version > start.version) state = state.apply(commit)
    if (keptFrom(kept, commit.version)?.version !== commit.version) continue
    const { protocol, metadata, txns } = state
    const bridge = await sharingThread(() => {
      if (previous?.version === commit.version - 1) return undefined
      const files = previous
        ? fileDifference(previous, state, true, 0)
        : { adds: [...state.files().live.values()] }
      return actionsOf({ protocol, metadata, txns: [...txns.values()], ...files })
    })
    steps.push({ commit, bridge })
    previous = state
  }
  return steps
}
