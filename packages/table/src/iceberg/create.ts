import type { Catalog, NewTable } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Operation } from '@firnlake/format/update/operation'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { recordChanges, Transaction } from '../transaction/transaction.js'
import { IcebergAdapter } from './iceberg-adapter.js'
import { IcebergDraft } from './iceberg-draft.js'
import { catalogOperations, type IcebergTypes } from './iceberg-operations.js'

/** Creates an Iceberg table. With `fill`, it appears with those writes done, or not at all. */
export async function createIcebergTable(
  catalog: Catalog,
  name: string,
  {
    fill,
    ...definition
  }: Omit<NewTable, 'fill'> & { readonly fill?: (table: TableAdapter) => Promise<void> },
): Promise<IcebergAdapter> {
  async function record(empty: TableState): Promise<Operation> {
    const operations = catalogOperations(catalog, empty.name)
    const transaction = new Transaction<IcebergTypes>(operations, new IcebergDraft(operations, empty))
    await recordChanges([transaction], () =>
      fill?.(new IcebergAdapter(transaction, empty.metadata.tableUuid)),
    )
    return transaction.draft.toOperation()
  }
  return IcebergAdapter.in(catalog, await catalog.createTable(name, { ...definition, fill: fill && record }))
}
