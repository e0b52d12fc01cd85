import { memoryHistory, type TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { keptAncestors, WRITER_MEMBER } from '@firnlake/format/metadata/thinned-history'
import { type ErrorCode, FirnlakeError } from '@firnlake/model/errors'

/** An indexed catalog answers each look-up with a query. After this many, one query for all snapshots costs less. */
const MAX_KEYED_LOOKUPS = 32

/** Walks the parents of one version's snapshots, across thinned stretches. */
export class SnapshotLines {
  readonly #ancestors: ReadonlyMap<bigint, bigint>
  #history: TableState['history']
  #lookups = 0

  constructor(table: TableState) {
    this.#ancestors = keptAncestors(table)
    this.#history = table.history
  }

  async snapshot(id: bigint | undefined): Promise<Snapshot | undefined> {
    if (id === undefined) return undefined
    if (++this.#lookups === MAX_KEYED_LOOKUPS)
      this.#history = memoryHistory({ snapshots: await this.#history.snapshots(), log: [], refs: new Map() })
    return this.#history.snapshot(id)
  }

  /** A snapshot's parent, or if that was thinned, its nearest ancestor that was kept. */
  parentOf({ snapshotId, parentId }: Snapshot): bigint | undefined {
    return this.#ancestors.get(snapshotId) ?? parentId
  }

  /**
   * `head` and its ancestors, oldest first, as far back as they are retained and `isPast` is false of them. The walk also
   * ends at a child of `from`, which need not be retained itself.
   */
  async back(
    head: Snapshot | undefined,
    from: bigint | undefined,
    isPast: (snapshot: Snapshot) => boolean = () => false,
  ): Promise<Snapshot[]> {
    // Damaged metadata may hold a cycle.
    const line = new Map<bigint, Snapshot>()
    for (let each = head; each && each.snapshotId !== from && !line.has(each.snapshotId) && !isPast(each); ) {
      line.set(each.snapshotId, each)
      each = each.parentId === from ? undefined : await this.snapshot(this.parentOf(each))
    }
    return [...line.values()].reverse()
  }
}

/** Whether a snapshot was made before another. Clocks differ, so they decide only where version 1 has no sequence numbers. */
export function isOlder(one: Snapshot, other: Snapshot): boolean {
  return (one.sequenceNumber - other.sequenceNumber || one.timestampMs - other.timestampMs) < 0
}

/**
 * The kept snapshots after `from` up to `head`, oldest first. Without `from`, all of its retained ancestry.
 *
 * @param held The snapshot `from`, if the caller has it. The walk then goes on from it even if it has been thinned.
 */
export async function snapshotsSince(
  table: TableState,
  from: bigint | undefined,
  head: Snapshot | undefined,
  held?: Snapshot,
): Promise<Snapshot[]> {
  const unreadable = (code: ErrorCode, reason: string): Error =>
    new FirnlakeError(
      code,
      `The changes to ${table.name} since snapshot ${from} cannot be read: ${reason}. Scan the table afresh, and go on from that snapshot.`,
      { table: table.name, snapshotId: from },
    )
  const lines = new SnapshotLines(table)
  if (from === undefined) return lines.back(head, from)
  const position = await lines.snapshot(from)
  if (!position) {
    const isThinnable = held?.summary?.[WRITER_MEMBER] !== undefined
    const later = isThinnable ? await lines.back(head, from, (each) => isOlder(each, held)) : []
    // If the first of them has its parent still, no stretch was thinned there: the position was rolled back.
    const gap = later[0]?.parentId
    if (gap !== undefined && !(await lines.snapshot(gap))) return later
    throw unreadable('SNAPSHOT_EXPIRED', 'it has expired, or never existed')
  }
  const line = await lines.back(head, from)
  const [root] = line
  if ((root ? lines.parentOf(root) : head?.snapshotId) === from) return line
  // If the head's ancestry ends at an expired parent that is newer than `from`, it may well have led back to `from`.
  if (root?.parentId !== undefined && root.timestampMs >= position.timestampMs)
    throw unreadable('SNAPSHOT_EXPIRED', `snapshot ${root.parentId}, which came after it, has expired`)
  throw unreadable(
    'NOT_AN_ANCESTOR',
    `it is not an ancestor of snapshot ${head?.snapshotId}, so it was rolled back or is on another branch`,
  )
}
