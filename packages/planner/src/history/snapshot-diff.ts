import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { groupBy } from '@firnlake/model/collections'
import { fileKey } from '@firnlake/model/files/content-file'
import { type FileTask, type PlanRequest, planScan } from '../scan/plan-scan.js'

/** How a snapshot's data files differ from another's, such as its parent's. */
export interface SnapshotDiff {
  readonly removed: readonly FileTask[]
  readonly added: readonly FileTask[]
  /** Files that are in both, under other deletes. */
  readonly altered: readonly { readonly before: FileTask; readonly after: FileTask }[]
}

/** The files that may hold rows in which a snapshot differs from any other, `before`. Without that, all its rows are new. */
export async function diffSnapshots(
  request: PlanRequest,
  before: Snapshot | undefined,
): Promise<SnapshotDiff> {
  const operation = operationSince(before, request.snapshot)
  if (operation === 'replace') return { removed: [], added: [], altered: [] }
  const onlyAdded = operation === 'append'
  const { tasks } = await planScan({ ...request, onlyAdded, beside: onlyAdded ? undefined : before })
  return diffTasks(
    onlyAdded ? [] : (await planScan({ ...request, snapshot: before, beside: request.snapshot })).tasks,
    tasks,
  )
}

/** How the plans of two snapshots differ. */
export function diffTasks(earlier: readonly FileTask[], later: readonly FileTask[]): SnapshotDiff {
  const unmatched = groupBy(earlier, ({ file }) => file.path)
  const added: FileTask[] = []
  const altered: SnapshotDiff['altered'][number][] = []
  for (const after of later) {
    const before = unmatched.get(after.file.path)?.shift()
    if (!before) added.push(after)
    else if (before.deletes.length !== after.deletes.length || deletesOf(before) !== deletesOf(after))
      altered.push({ before, after })
  }
  return { removed: [...unmatched.values()].flat(), added, altered }
}

function deletesOf({ deletes }: FileTask): string {
  return deletes
    .map(({ file }) => fileKey(file))
    .sort()
    .join('\n')
}

/** A snapshot's operation, if that is all that happened since `before`. An `append` after a gap says nothing of the gap. */
export function operationSince(
  before: Snapshot | undefined,
  snapshot: Snapshot | undefined,
): string | undefined {
  return before && before.snapshotId === snapshot?.parentId ? snapshot.summary?.operation : undefined
}
