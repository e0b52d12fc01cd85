import { requireFit } from '@firnlake/format/evolution/former-definitions'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { keptAncestry } from '@firnlake/format/metadata/thinned-history'
import { prepareSnapshot } from '@firnlake/format/snapshot/prepare-snapshot'
import { AUTHOR_MEMBER, MESSAGE_MEMBER, noteSummary } from '@firnlake/format/snapshot/summary'
import { ownTxnVersions, txnVersionAt } from '@firnlake/format/snapshot/txn-versions'
import { branchHead, moveBranch, type Operation } from '@firnlake/format/update/operation'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Runtime } from '@firnlake/model/runtime'
import { canonicalLocation } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { requireSnapshot } from '../history/time-travel.js'
import { planScan } from '../scan/plan-scan.js'

/** Applies one snapshot's change to a branch: by moving the branch if it can, or else by appending the same files. */
export function cherryPick(
  snapshotId: bigint,
  branch: string,
  { storage, runtime }: { readonly storage: Storage; readonly runtime: Runtime },
): Operation {
  let append: Operation | undefined
  let added: readonly ContentFile[] | undefined
  const files = new StagedFiles(storage)
  return {
    files,
    async plan(table, attempt) {
      const [picked, head] = [await requireSnapshot(table, snapshotId), await branchHead(table, branch)]
      await requireUnpublished(table, picked, head, branch)
      for (const snapshot of head ? [picked, head] : [picked]) requireFit(table, snapshot)
      if (picked.parentId === head?.snapshotId) return moveBranch(table, branch, snapshotId)

      const { operation = 'change of unknown kind', 'wap.id': auditId } = picked.summary ?? {}
      if (operation !== 'append') {
        throw new FirnlakeError(
          'UNSUPPORTED_FEATURE',
          `Cannot cherry-pick snapshot ${snapshotId} of ${table.name}: it is a${/^[aeiou]/.test(operation) ? 'n' : ''} ${operation}, and ${show(branch)} has moved on from its parent. Only an append can be applied on top of other commits; run the change again instead.`,
          { table: table.name, snapshotId },
        )
      }
      await requireUnwritten(table, picked, head, branch)
      added ??= await addedFiles(storage, table, picked)
      await requireAbsent(storage, table, added, head, branch)
      const summary = {
        ...noteSummary(picked.summary?.[MESSAGE_MEMBER], picked.summary?.[AUTHOR_MEMBER]),
        'source-snapshot-id': String(snapshotId),
        ...(auditId && { 'published-wap-id': auditId }),
      }
      append ??= await prepareSnapshot(table, added, { files, runtime, branch, summary })
      return append.plan(table, attempt)
    },
  }
}

/** Picking the same change twice would double its rows. */
async function requireUnpublished(
  table: TableState,
  picked: Snapshot,
  head: Snapshot | undefined,
  branch: string,
): Promise<void> {
  const ancestors = new Set(
    (head ? await keptAncestry(table, head.snapshotId) : []).map((each) => each.snapshotId),
  )
  const marksOf = ({ snapshotId, summary = {} }: Snapshot): string[] => [
    ...[snapshotId, summary['source-snapshot-id']].flatMap((id) =>
      id === undefined ? [] : `snapshot ${id}`,
    ),
    ...[summary['wap.id'], summary['published-wap-id']].flatMap((id) => (id ? `audit ${id}` : [])),
  ]
  const marks = new Set(marksOf(picked))
  const twin = (await table.history.snapshots()).find(
    (snapshot) => ancestors.has(snapshot.snapshotId) && marksOf(snapshot).some((mark) => marks.has(mark)),
  )
  if (!twin) return
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `The change of snapshot ${picked.snapshotId} is in ${show(branch)} of ${table.name} already, as snapshot ${twin.snapshotId}. There is nothing to pick.`,
    { table: table.name, snapshotId: twin.snapshotId },
  )
}

/** Refuses to pick an idempotent write whose version the branch has reached by a write of its own. */
async function requireUnwritten(
  table: TableState,
  picked: Snapshot,
  head: Snapshot | undefined,
  branch: string,
): Promise<void> {
  for (const [appId, version] of await ownTxnVersions(table, picked)) {
    if (version > ((await txnVersionAt(table, head, appId)) ?? -1n)) continue
    throw new FirnlakeError(
      'COMMIT_CONFLICT',
      `Snapshot ${picked.snapshotId} wrote version ${version} of the application ${show(appId)}, which ${show(branch)} of ${table.name} has reached already. There is nothing to pick.`,
      { table: table.name, snapshotId: head?.snapshotId },
    )
  }
}

/** Refuses to add a file twice. Summaries miss a file that was added to both branches, or whose earlier pick has expired. */
async function requireAbsent(
  storage: Storage,
  table: TableState,
  files: readonly ContentFile[],
  head: Snapshot | undefined,
  branch: string,
): Promise<void> {
  const paths = new Set(files.map(({ path }) => canonicalLocation(path)))
  const { tasks } = await planScan({ storage, table, snapshot: head, predicate: ALWAYS })
  const file = tasks.find((task) => paths.has(canonicalLocation(task.file.path)))?.file.path
  if (file === undefined) return
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `The file ${file} is in ${show(branch)} of ${table.name} already, and picking it would double its rows. Add the snapshot's other files by themselves.`,
    { table: table.name, file },
  )
}

async function addedFiles(storage: Storage, table: TableState, snapshot: Snapshot): Promise<ContentFile[]> {
  const { tasks } = await planScan({ storage, table, snapshot, predicate: ALWAYS, onlyAdded: true })
  // The rows are new to the branch, so they get new row ids.
  return tasks.map(({ file }) => ({ ...file, firstRowId: undefined }))
}
