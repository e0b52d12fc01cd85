import type { Catalog, NewTable } from '@firnlake/catalog/api/catalog'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Operation } from '@firnlake/format/update/operation'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { IcebergAdapter } from './iceberg-adapter.js'
import { DraftHome } from './iceberg-draft.js'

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
    const draft = new DraftHome(catalog, empty, undefined)
    await fill?.(new IcebergAdapter(draft, empty)).catch(async (error) => {
      await (await draft.end()).files?.discard()
      throw error
    })
    return draft.end()
  }
  return new IcebergAdapter(catalog, await catalog.createTable(name, { ...definition, fill: fill && record }))
}
