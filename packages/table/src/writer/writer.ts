import type { TableAdapter } from '../adapter/table-adapter.js'
import type { AnyRow } from '../arguments/row-types.js'

export interface WriterOptions<Row = AnyRow> {
  readonly row?: Row
}

export class Writer<Row extends object = AnyRow> {
  constructor(_table: TableAdapter, _options: WriterOptions<Row>) {}
}
