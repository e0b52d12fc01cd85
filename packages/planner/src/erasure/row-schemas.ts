import { schemaFor } from '@firnlake/format/evolution/former-definitions'
import { type TableState, walkAncestry, wholeHistory } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { keptSnapshots } from '@firnlake/format/metadata/thinned-history'
import { startsLine } from '@firnlake/format/snapshot/summary'
import type { Schema } from '@firnlake/model/schema/types'

/**
 * Like `schemaFor`, but it also sees another engine's replacement, which leaves no record. After one, main starts a
 * new line of snapshots in another schema, or has none yet. Earlier rows belong in the last schema before that.
 */
export async function rowSchemas(table: TableState): Promise<(snapshot: Snapshot) => Schema> {
  const [{ metadata }, { snapshots, log, refs }] = [table, await wholeHistory(table)]
  const { currentSnapshotId: head, currentSchemaId, schemas } = metadata
  const idsOf = (all: readonly { snapshotId: bigint }[]): Set<bigint> =>
    new Set(all.map((each) => each.snapshotId))
  const [line, logged] = [
    idsOf(head === undefined ? [] : walkAncestry(head, await keptSnapshots(table))),
    idsOf(log),
  ]

  const formerIds = new Map<bigint, number | undefined>()
  // Going back in time: the schema in which a line has just started, and the last one before the nearest replacement.
  let started = [...refs.values()].some(({ type }) => type === 'branch') ? undefined : currentSchemaId
  let former: number | undefined
  for (const snapshot of snapshots.toReversed()) {
    const { snapshotId: id, schemaId } = snapshot
    if (started !== undefined && started !== schemaId) former = schemaId
    if (!line.has(id)) formerIds.set(id, former)
    started = startsLine(snapshot) && (line.has(id) || logged.has(id)) ? schemaId : undefined
  }
  return (snapshot) => {
    const recorded = schemaFor(metadata, snapshot)
    if (recorded !== currentSchema(metadata)) return recorded
    return schemas.find(({ schemaId }) => schemaId === formerIds.get(snapshot.snapshotId)) ?? recorded
  }
}
