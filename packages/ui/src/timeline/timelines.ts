import type { HistoryEntry, Table } from '@firnlake/firnlake'
import { ERASED_ROWS } from '@firnlake/model/erased-rows'
import { LRUCache } from 'lru-cache'
import type { Commit, TimelineRow } from '../protocol/answers.js'
import { type Move, type TimelineCommit, timelineOf } from './commits.js'
import { LaneAssigner } from './lanes.js'

/** A table's history, laid out. */
export interface Timeline {
  /** Newest first. */
  readonly rows: readonly TimelineRow[]
  readonly laneCount: number
  /** The last commit that changed what earlier ones hold. */
  readonly lastErasure: string | null
  /** By id, newest first. */
  readonly commits: ReadonlyMap<string, { commit: Commit; entry: HistoryEntry; position: number }>
}

/** A text that changes with every commit to a table, and that costs no reading of its history. */
export async function stampOf(table: Table): Promise<string> {
  const { uuid, metadataLocation } = await table.describe()
  return `${uuid} ${metadataLocation}`
}

/** Keeps the timelines of the tables last looked at, so that scrolling reads no history again. */
export class Timelines {
  readonly #kept = new LRUCache<string, { stamp: string; timeline: Promise<Timeline> }>({
    max: 8,
    // A Delta Lake log loses its old versions without a commit.
    ttl: 60_000,
  })

  async of(table: Table): Promise<Timeline> {
    const stamp = await stampOf(table)
    const kept = this.#kept.get(table.name)
    if (kept?.stamp === stamp) return kept.timeline
    // On a busy table each request has a new stamp. Those that come during one reading of its history share the next.
    await kept?.timeline.catch(() => undefined)
    const next = this.#kept.get(table.name)
    if (next && next !== kept) return next.timeline
    const timeline = timelineOf(table).then(layOut)
    this.#kept.set(table.name, { stamp, timeline })
    timeline.catch(() => this.#kept.delete(table.name))
    return timeline
  }
}

function layOut(oldestFirst: readonly TimelineCommit[]): Timeline {
  const [lanes, ids] = [new LaneAssigner(), new Set(oldestFirst.map(({ id }) => id))]
  const rows: TimelineRow[] = []
  const commits = new Map<string, { commit: Commit; entry: HistoryEntry; position: number }>()
  let current = oldestFirst.find(({ entry }) => entry.isCurrent)?.id
  for (const [index, node] of [...oldestFirst.entries()].reverse()) {
    const replacement = replacementBy(node)
    for (const { at, ...move } of node.moves.slice(replacement ? 1 : 0).reverse())
      rows.push({ ...move, timestamp: at, lanes: lanes.move(current) })
    const commit = commitOf(node, oldestFirst[index - 1])
    const parent = [node.parent, commit.before ?? undefined].find((id) => id !== undefined && ids.has(id))
    commits.set(node.id, { commit, entry: node.entry, position: rows.length })
    rows.push({ ...commit, lanes: lanes.commit(node.id, parent, node.isMain) })
    if (node.isMain) current = undefined
  }
  const erasure = oldestFirst.findLast(
    ({ entry }) => ERASED_ROWS in entry.summary || entry.operation === 'ERASE END',
  )
  return { rows, commits, laneCount: lanes.count, lastErasure: erasure?.id ?? null }
}

/** An Iceberg table is replaced by a snapshot without a parent, so its log shows a move to that snapshot. */
function replacementBy({ id, parent, moves: [first] }: TimelineCommit): Move | undefined {
  return parent === undefined && first?.to === id ? first : undefined
}

function commitOf(node: TimelineCommit, previous: TimelineCommit | undefined): Commit {
  const { id, isMain, entry } = node
  const { timestamp, operation, message, author, isCurrent, version } = entry
  const { insertedRows, updatedRows, deletedRows, netRows } = entry
  const replaced = replacementBy(node)?.from
  // A Delta Lake restore is drawn from the version that it restores, but what it changed is the version before it.
  const before = version
    ? (previous?.id ?? `${version - 1}`)
    : version === 0
      ? undefined
      : (node.parent ?? replaced)
  return {
    kind: 'commit',
    ...{ id, isMain, timestamp, operation, message, author, isCurrent },
    ...{ insertedRows, updatedRows, deletedRows, netRows },
    before: before ?? null,
    followsThinned: entry.followsThinned ?? (version !== undefined && Number(before) < version - 1),
    refs: node.refs.map(({ name, type }) => ({ name, type })),
    notes: [
      ...node.notes.filter((note) => /^(rolled back|restores|undone)/.test(note)),
      // BigQuery gives no snapshot a parent, and counts no deleted rows.
      ...(replaced && deletedRows ? ['replaces the table'] : []),
      ...(ERASED_ROWS in entry.summary ? ['erasure'] : []),
    ],
  }
}
