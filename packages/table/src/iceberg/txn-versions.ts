import type { TableState } from '@firnlake/format/metadata/history'
import { txnVersionAt } from '@firnlake/format/snapshot/txn-versions'
import { branchHead, NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { ancestorOutside, uncommittedSnapshots } from '@firnlake/format/update/table-draft'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { txnOvertaken } from '../transaction/txn-order.js'
import type { IcebergOperations } from './iceberg-operations.js'

/** An application's version on a branch. A serializable transaction that reads it depends on it. */
export async function committedTxnVersion(
  operations: IcebergOperations,
  table: TableState,
  branch: string,
  appId: string,
): Promise<bigint | undefined> {
  const version = await txnVersionOn(operations, table, branch, appId)
  if (operations.transaction?.checksReads)
    operations.transaction.draft.dependOn(
      table,
      requireTxnVersion(operations, branch, appId, (now) => now === version),
    )
  return version
}

/** The check that raises `COMMIT_CONFLICT` unless an application's version, at the time of the commit, passes `holds`. */
export function requireTxnVersion(
  operations: IcebergOperations,
  branch: string,
  appId: string,
  holds: (version: bigint | undefined) => boolean,
): Operation {
  return {
    async plan(table) {
      if (holds(await txnVersionOn(operations, table, branch, appId))) return NO_CHANGE
      throw new FirnlakeError(
        'COMMIT_CONFLICT',
        `Another commit to ${table.name} changed the version of the application ${show(appId)}, which this transaction relied on, and nothing was changed. Run it again.`,
        { table: table.name, snapshotId: (await branchHead(table, branch))?.snapshotId },
      )
    },
  }
}

/** Fails if the application's version 6 has landed while a transaction holds version 5. A second run would skip batch 5 as written. */
export function requireNotOvertaken(branch: string, appId: string, version: bigint): Operation {
  return {
    async plan(table) {
      let id = (await table.history.ref(branch))?.snapshotId
      let isOvertaken = false
      while (id !== undefined) {
        const snapshot = await table.history.snapshot(id)
        const found = snapshot && ((await txnVersionAt(table, snapshot, appId)) ?? -1n)
        if (found === undefined || found === version) return NO_CHANGE
        if (found < version) break
        isOvertaken = true
        id = snapshot!.parentId
      }
      if (isOvertaken) throw txnOvertaken(table.name, appId, version)
      return NO_CHANGE
    },
  }
}

/** An application's version as committed. A transaction's own writes do not count, so that they can all share one version. */
export async function txnVersionOn(
  { transaction }: IcebergOperations,
  table: TableState,
  branch: string,
  appId: string,
): Promise<bigint | undefined> {
  const head = await ancestorOutside(
    table,
    await branchHead(table, branch),
    transaction ? uncommittedSnapshots(transaction.draft.state) : [],
  )
  return txnVersionAt(table, head, appId)
}
