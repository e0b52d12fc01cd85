import type { TableAdapter } from '../adapter/table-adapter.js'
import type { AnyRow, ColumnName } from '../arguments/row-types.js'
import type { ChangeResult } from '../write/options.js'
import type { ConsumedCommit } from './consume.js'

export interface ApplyOptions<Row = AnyRow> {
  readonly on?: readonly ColumnName<Row>[]
  readonly mergeSchema?: boolean
  readonly branch?: string
}

export async function applyChanges(
  _table: TableAdapter,
  _commit: ConsumedCommit<object>,
  _options: ApplyOptions,
): Promise<ChangeResult> {
  throw new Error('not written yet')
}
