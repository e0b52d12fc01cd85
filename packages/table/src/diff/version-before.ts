import { startsLine } from '@firnlake/format/snapshot/summary'
import { FirnlakeError, ignoring } from '@firnlake/model/errors'
import type { TableAdapter, TableVersion } from '../adapter/table-adapter.js'
import { withoutRows } from './file-deltas.js'

/** A commit in words, as in `snapshot 123`. */
export function labelOf({
  snapshotId,
  version,
}: {
  readonly snapshotId?: bigint | null
  readonly version?: number
}): string {
  return version === undefined ? `snapshot ${snapshotId}` : `version ${version}`
}

/** What the table held just before the commit that made a version. Taking an older version instead would blame the commit for others. */
export async function versionBefore(table: TableAdapter, after: TableVersion): Promise<TableVersion> {
  const { snapshot, version } = after
  if (version === 0) return withoutRows(after)
  let snapshotId = snapshot?.parentId
  if (snapshot && startsLine(snapshot)) {
    // What a replacement took the place of is only in the snapshot log.
    const log = await table.capabilities.snapshots!.listLog()
    snapshotId = log[log.findIndex((entry) => entry.snapshotId === snapshot.snapshotId) - 1]?.snapshotId
    if (snapshotId === undefined && snapshot.sequenceNumber <= 1) return withoutRows(after)
  }
  const selector = snapshot ? snapshotId !== undefined && { snapshotId } : { version: version! - 1 }
  const before =
    selector && (await table.resolve(selector).catch(ignoring('SNAPSHOT_NOT_FOUND', 'SNAPSHOT_EXPIRED')))
  if (before) return before
  throw new FirnlakeError(
    'SNAPSHOT_EXPIRED',
    `The rows that ${labelOf(after)} of ${table.name} changed are not known: what the table held just before it has expired or been thinned away. Use a diff from an earlier version to find them.`,
    { table: table.name, snapshotId: snapshot?.snapshotId, version },
  )
}
