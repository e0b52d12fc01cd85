import type { Catalog, NewTable } from '@firnlake/catalog'
import type { Operation, TableState } from '@firnlake/format'
import type { TableFormat } from '../table-format.js'
import { DraftHome } from './draft-home.js'
import { IcebergTable } from './iceberg-table.js'

/** Creates an Iceberg table. With `fill`, it appears with those writes done, or not at all. */
export async function createIcebergTable(
  catalog: Catalog,
  name: string,
  { fill, ...definition }: Omit<NewTable, 'fill'> & { readonly fill?: (table: TableFormat) => Promise<void> },
): Promise<IcebergTable> {
  async function record(empty: TableState): Promise<Operation> {
    const draft = new DraftHome(catalog, empty, undefined)
    await fill?.(new IcebergTable(draft, empty)).catch(async (error) => {
      await (await draft.end()).files?.discard()
      throw error
    })
    return draft.end()
  }
  return new IcebergTable(catalog, await catalog.createTable(name, { ...definition, fill: fill && record }))
}
