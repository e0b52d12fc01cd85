import type { HistoryEntry, RefInfo, SnapshotLogInfo, Table } from '@firnlake/firnlake'
import { groupBy } from '@firnlake/model/collections'

/** A commit, with its place in the graph and what is worth saying of it. */
export interface TimelineCommit {
  readonly id: string
  readonly parent: string | undefined
  /** Whether it is on the line that leads to the current commit. */
  readonly isMain: boolean
  readonly entry: HistoryEntry
  readonly refs: readonly RefInfo[]
  readonly notes: readonly string[]
  /** What was made current without a commit, between this commit and the next. */
  readonly moves: readonly Move[]
}

/** An Iceberg table's change from one snapshot to another that was there already. */
export interface Move {
  readonly kind: 'rollback' | 'set current'
  readonly at: Date
  readonly from: string
  readonly to: string
}

/** A table's commits, oldest first. */
export async function timelineOf(table: Table): Promise<TimelineCommit[]> {
  const entries = await table.history()
  if (table.format === 'delta') return deltaTimeline(entries)
  return icebergTimeline(entries, await table.inspect.refs(), await table.inspect.history())
}

/** A Delta log never branches, but a restore is drawn as a child of the version that it restores. */
function deltaTimeline(entries: readonly HistoryEntry[]): TimelineCommit[] {
  const restored = ({ operation, parameters }: HistoryEntry): string | undefined =>
    operation === 'RESTORE' ? parameters?.version : undefined
  let wanted = String(entries.at(-1)?.version)
  let undoneBy = ''
  const newestFirst = entries.toReversed().map((entry, back): TimelineCommit => {
    const id = String(entry.version)
    const [isMain, target] = [id === wanted, restored(entry)]
    // Thinning leaves gaps, so the parent is the nearest version that was kept.
    const kept =
      target === undefined
        ? entries.at(-back - 2)
        : entries.findLast(({ version }) => version! <= Number(target))
    const parent = String(kept?.version ?? target ?? entry.version! - 1)
    if (isMain) [wanted, undoneBy] = [parent, id]
    const notes = [
      ...(entry.isCurrent ? ['current'] : []),
      ...(target === undefined ? [] : [`restores version ${target}`]),
      ...(isMain ? [] : [`undone by version ${undoneBy}`]),
    ]
    return { id, parent, isMain, entry, refs: [], notes, moves: [] }
  })
  return newestFirst.reverse()
}

function icebergTimeline(
  entries: readonly HistoryEntry[],
  refs: readonly RefInfo[],
  log: readonly SnapshotLogInfo[],
): TimelineCommit[] {
  const positions = new Map(entries.map(({ snapshotId }, position) => [snapshotId, position]))
  const positionOf = (id: bigint | null): number => positions.get(id) ?? -1
  /** The positions of a snapshot and its ancestors, down to `floor`. */
  function* lineage(position: number, floor: number): Generator<number> {
    for (let [at, above] = [position, Infinity]; at >= floor && at < above; ) {
      yield at
      above = at
      at = positionOf(entries[at]!.parentId)
    }
  }
  const descends = (from: number, ancestor: number): boolean =>
    [...lineage(from, ancestor)].includes(ancestor)

  const moves = new Map<number, Move[]>()
  const rolledBack = new Set<number>()
  const visits = log
    .map(({ snapshotId, madeCurrentAt }) => ({ to: positionOf(snapshotId), at: madeCurrentAt }))
    .filter(({ to }) => to >= 0)
  const seen = new Set<number>()
  let newest = 0
  for (const [index, { to, at }] of visits.entries()) {
    const from = visits[index - 1]?.to ?? to
    const isCommit = !seen.has(to) && descends(to, from)
    seen.add(to)
    newest = Math.max(newest, to)
    if (isCommit || from === to) continue
    while (entries[newest + 1] && entries[newest + 1]!.timestamp < at) newest++
    const kind = descends(from, to) ? 'rollback' : 'set current'
    if (kind === 'rollback') for (const position of lineage(from, to + 1)) rolledBack.add(position)
    const [fromId, toId] = [String(entries[from]!.snapshotId), String(entries[to]!.snapshotId)]
    moves.set(newest, [...(moves.get(newest) ?? []), { kind, at, from: fromId, to: toId }])
  }

  const refsAt = groupBy(refs, ({ snapshotId }) => snapshotId)
  return entries.map((entry, position) => {
    const own = refsAt.get(entry.snapshotId!) ?? []
    return {
      id: String(entry.snapshotId),
      parent: entry.parentId === null ? undefined : String(entry.parentId),
      isMain: entry.isCurrentAncestor,
      entry,
      refs: own,
      notes: [
        ...(entry.isCurrent ? ['current'] : []),
        ...own.map(({ type, name }) => `${type} ${name}`),
        ...(entry.followsThinned ? ['after thinned commits'] : []),
        ...(rolledBack.has(position) && !entry.isCurrentAncestor ? ['rolled back'] : []),
      ],
      moves: moves.get(position) ?? [],
    }
  })
}
