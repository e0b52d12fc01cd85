import { checkOptions, checkText } from '@firnlake/model/arguments/checks'
import { compareDatums } from '@firnlake/model/values/datum'
import type { AlterResult, CommitOptions, TableAdapter } from '../adapter/table-adapter.js'
import { requireNoTransaction } from '../adapter/table-operations.js'
import { checkTxnVersion } from '../write/options.js'

type OnBranch = Pick<CommitOptions, 'branch'>

/** An application that writes with the `txn` option. */
export interface TxnApplication {
  readonly appId: string
  /** The last version that it committed. */
  readonly version: bigint
}

/** `table.txnApplications` */
export async function listTxnApplications(table: TableAdapter, options: OnBranch): Promise<TxnApplication[]> {
  checkOptions('txnApplications', options, ['branch'])
  requireNoTransaction(table.operations, 'txnApplications')
  const versions = await table.positions.txnVersions(options.branch)
  return Array.from(versions, ([appId, version]) => ({ appId, version })).sort((a, b) =>
    compareDatums(a.appId, b.appId),
  )
}

/** `table.resetTxnApplication` */
export async function resetTxnApplication(
  table: TableAdapter,
  appId: string,
  version: number | bigint,
  options: OnBranch,
): Promise<AlterResult> {
  checkCall(table, 'resetTxnApplication', appId, options)
  checkTxnVersion('The version in resetTxnApplication', version)
  return table.positions.setTxnVersion(appId, BigInt(version), options.branch)
}

/** `table.dropTxnApplication` */
export async function dropTxnApplication(
  table: TableAdapter,
  appId: string,
  options: OnBranch,
): Promise<AlterResult> {
  checkCall(table, 'dropTxnApplication', appId, options)
  return table.positions.setTxnVersion(appId, undefined, options.branch)
}

function checkCall({ operations }: TableAdapter, call: string, appId: string, options: OnBranch): void {
  checkText(call, appId)
  checkOptions(call, options, ['branch'])
  operations.requireWritable()
  requireNoTransaction(operations, call)
}
