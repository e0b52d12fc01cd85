/** A row in which two versions of a table differ. */
export type RowDifference<Row = Record<string, unknown>> =
  | { readonly type: 'insert' | 'delete'; readonly row: Row }
  | {
      readonly type: 'update'
      readonly row: Row
      readonly before: Row
      readonly changedColumns: readonly string[]
    }
