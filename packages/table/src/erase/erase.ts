import { FirnlakeError } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import type { TableAdapter } from '../adapter/table-adapter.js'

/** How to erase. */
export interface EraseOptions {
  readonly dryRun?: boolean
}

/** What an erase did. */
export interface EraseReport {
  readonly dryRun: boolean
}

/** `table.erase` */
export async function eraseRows(
  table: TableAdapter,
  _where: Filter,
  _options: EraseOptions,
): Promise<EraseReport> {
  throw new FirnlakeError('UNSUPPORTED_FEATURE', `Rows of ${table.name} cannot be erased yet.`)
}
