import type { TableState } from '../metadata/history.js'
import { MAIN_BRANCH } from '../metadata/snapshot.js'
import type { Change, Update } from './operation.js'
import type { TableDraft } from './table-draft.js'

// Retention counts from when a snapshot stopped being a head. Iceberg records that moment for `main`, in the
// snapshot log, and a commit to any branch leaves it in the new snapshot. Nothing records when a tag was
// dropped or another branch was rolled back, so we do, in one table property for each such snapshot.
const PREFIX = 'firnlake.head-until.'

/** When a ref last left each snapshot for which that is recorded. */
export function formerHeads({ metadata }: TableState): Map<bigint, number> {
  return new Map(
    Object.entries(metadata.properties).flatMap(([key, text]): [bigint, number][] => {
      const id = key.startsWith(PREFIX) ? key.slice(PREFIX.length) : ''
      return /^-?\d+$/.test(id) && /^\d+$/.test(text) ? [[BigInt(id), Number(text)]] : []
    }),
  )
}

/** The updates that record these times, and forget those of the `forgotten` snapshots. */
export function formerHeadUpdates(
  times: readonly (readonly [bigint, number])[],
  forgotten: readonly bigint[] = [],
): Update[] {
  const updates = Object.fromEntries(times.map(([id, untilMs]) => [PREFIX + id, String(untilMs)]))
  const removals = forgotten.map((id) => PREFIX + id)
  return [
    ...(times.length > 0 ? [{ action: 'set-properties', updates } as const] : []),
    ...(removals.length > 0 ? [{ action: 'remove-properties', removals } as const] : []),
  ]
}

/** The change that records the snapshots which refs left between two drafts, where nothing else says when. */
export async function recordFormerHeads(before: TableDraft, after: TableDraft): Promise<Change> {
  const left: [bigint, number][] = []
  for (const [name, ref] of after.changedRefs) {
    if (name === MAIN_BRANCH && ref) continue
    const id = (await before.history.ref(name))?.snapshotId
    if (id === undefined || id === ref?.snapshotId || id === after.metadata.currentSnapshotId) continue
    const hasNewChild = after.addedSnapshots.some(({ parentId }) => parentId === id)
    if (!hasNewChild && !after.removedSnapshots.has(id)) left.push([id, after.timestampMs])
  }
  return { updates: formerHeadUpdates(left), requirements: [] }
}
