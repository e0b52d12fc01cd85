import type { TableName } from '../../api/names.js'

/** A row of `iceberg_tables`, and of our tables that are kept per table name. */
export interface TableKey extends TableName {
  readonly catalog: string
}

/** The condition on a row's key, for the values of `keyValues`. */
export const KEY_MATCHES = 'catalog_name = ? AND table_namespace = ? AND table_name = ?'

/** The values for `KEY_MATCHES`. */
export function keyValues({ catalog, namespace, table }: TableKey): [string, string, string] {
  return [catalog, namespace, table]
}

/** A key as text, for comparing keys and for keeping them in a set. */
export function keyText(key: TableKey): string {
  return keyValues(key).join('\n')
}
