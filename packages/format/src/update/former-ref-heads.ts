import type { TableState } from '../metadata/history.js'
import { MAIN_BRANCH } from '../metadata/snapshot.js'
import { type Change, propertyUpdates, type Update } from './operation.js'
import type { TableDraft } from './table-draft.js'

// Retention counts from when a snapshot stopped being a head. For `main`, the snapshot log has that moment.
// When any branch moves on by a commit, the new snapshot's timestamp has it. But Iceberg does not record when a tag
// was dropped or another branch was rolled back, so we do, in one table property for each such snapshot.
const PREFIX = 'firnlake.head-until.'

/** Begins the name of the tag on a consumer's position. It moves with every acknowledgement, which nobody undoes, so it leaves no record. */
export const CONSUMER_TAG_PREFIX = 'firnlake.consumer.'

/** The recorded former heads: for each snapshot id, when a ref last moved away from it. */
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
  const set = times.map(([id, untilMs]) => [PREFIX + id, String(untilMs)] as const)
  return propertyUpdates(
    set,
    forgotten.map((id) => PREFIX + id),
  )
}

/** The change that records which snapshots lost a ref between two drafts, if Iceberg's own metadata will not say when. */
export async function recordFormerHeads(before: TableDraft, after: TableDraft): Promise<Change> {
  const left: [bigint, number][] = []
  for (const [name, ref] of after.changedRefs) {
    if ((name === MAIN_BRANCH && ref) || name.startsWith(CONSUMER_TAG_PREFIX)) continue
    const id = (await before.history.ref(name))?.snapshotId
    if (id === undefined || id === ref?.snapshotId || id === after.metadata.currentSnapshotId) continue
    const hasNewChild = after.addedSnapshots.some(({ parentId }) => parentId === id)
    if (!hasNewChild && !after.removedSnapshots.has(id)) left.push([id, after.timestampMs])
  }
  return { updates: formerHeadUpdates(left), requirements: [] }
}
