import { mapConcurrently } from '@firnlake/model/concurrency'
import { spansKeptMoment } from '@firnlake/model/kept-moments'
import { settings } from '@firnlake/model/properties/table-properties'
import type { ConsumerHold } from '../commit/consumers.js'
import { THINNABLE } from '../commit/operation.js'
import { readCommit } from '../log/commit-file.js'
import type { KeptVersion } from '../log/kept-history.js'
import { type Actions, changesRows } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { type Configuration, deltaSettings } from '../table/settings.js'

const SAMPLED_COMMITS = 32

function isThinnable({ info }: Actions): boolean {
  return info?.firnlakeThinnable === THINNABLE.firnlakeThinnable
}

/** Whether a commit changes rows or the definition, as a compaction or an acknowledgement does not. */
export function isChange(commit: Actions): boolean {
  return changesRows(commit) || commit.protocol !== undefined || commit.metadata !== undefined
}

/** Whether a commit is one that somebody may want to undo: a change that is not a writer's. */
export function isChosenChange(commit: Actions): boolean {
  return !isThinnable(commit) && isChange(commit)
}

/** The changes that a chosen one follows, perhaps after compactions. It is a write's version or time that a user knows. */
export function lastChangesBeforeChosen(commits: readonly Actions[]): Set<Actions> {
  const changes = commits.filter(isChange)
  return new Set(changes.slice(0, -1).filter((_, at) => isChosenChange(changes[at + 1]!)))
}

/** Whether most changes between two versions are a writer's, by a sample. If not, thinning would only hide versions from other engines. */
export async function isMostlyThinnable(place: LogPlace, first: number, last: number): Promise<boolean> {
  const count = Math.min(SAMPLED_COMMITS, last - first)
  const versions = Array.from({ length: count }, (_, at) => last - Math.floor((at * (last - first)) / count))
  const sample = (await mapConcurrently(versions, 8, (version) => readCommit(place, version))).flatMap(
    (commit) => commit ?? [],
  )
  return sample.filter(isThinnable).length > sample.filter(isChosenChange).length
}

/** How long a kept version stays once it has been replaced. After that, a Delta table loses its files or its log. */
export function keptForMs(configuration: Configuration): number {
  return Math.min(deltaSettings.fileRetentionMs(configuration), deltaSettings.logRetentionMs(configuration))
}

/** The versions from which consumers read on: each one's position, and the end of the compactions that it passes over. */
export function readingPoints(holds: readonly ConsumerHold[]): number[] {
  return holds.flatMap(({ position, oldestNeeded }) => [position, oldestNeeded])
}

/** Those of some ascending versions that stay. */
export function versionsToKeep(
  versions: readonly KeptVersion[],
  holds: readonly ConsumerHold[],
  configuration: Configuration,
  nowMs: number,
): KeptVersion[] {
  const starts = readingPoints(holds)
  // Counting what is left, and not version numbers, also keeps both ends of a merged commit that is being delivered.
  const count = 1 + settings.consumerMaxUnmergedCommits(configuration)
  const unread = new Set(
    starts.flatMap((start) => versions.filter((each) => each.version >= start).slice(0, count)),
  )
  const [cutoffMs, oldestHeld] = [nowMs - keptForMs(configuration), Math.min(...starts)]
  return versions
    .filter(({ version, replacedByMs }) => replacedByMs > cutoffMs || version >= oldestHeld)
    .filter(
      (each, at) =>
        at === 0 || each.isPinned || unread.has(each) || spansKeptMoment(each.fromMs, each.untilMs, nowMs),
    )
}
