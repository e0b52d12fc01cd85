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

/**
 * The versions that a consumer reads next: its position, the commits after that which change no row, and `count` more.
 * A gap among the first would look like an unread commit. Counting what is left, and not version numbers, also keeps
 * both ends of a merged commit that is being delivered.
 */
export function readNext(hold: ConsumerHold, versions: readonly KeptVersion[], count: number): KeptVersion[] {
  const ahead = versions.filter(({ version }) => version >= hold.position)
  const idle = ahead.filter(({ version }) => version <= hold.oldestNeeded)
  return ahead.slice(0, idle.length + count)
}

/** Those of some ascending versions that stay. */
export function versionsToKeep(
  versions: readonly KeptVersion[],
  holds: readonly ConsumerHold[],
  configuration: Configuration,
  nowMs: number,
): KeptVersion[] {
  const count = settings.consumerMaxUnmergedCommits(configuration)
  const unread = new Set(holds.flatMap((hold) => readNext(hold, versions, count)))
  const cutoffMs = nowMs - keptForMs(configuration)
  const oldestHeld = Math.min(...holds.map(({ position }) => position))
  return versions
    .filter(({ version, replacedByMs }) => replacedByMs > cutoffMs || version >= oldestHeld)
    .filter(
      (each, at) =>
        at === 0 || each.isPinned || unread.has(each) || spansKeptMoment(each.fromMs, each.untilMs, nowMs),
    )
}
