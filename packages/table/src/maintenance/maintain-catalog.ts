import type { Catalog } from '@firnlake/catalog/api/catalog'
import type { TableAdapter } from '../adapter/table-adapter.js'

export type MaintainCatalogOptions = object
export type MaintainCatalogResult = object

export async function maintainCatalog(
  _catalog: Catalog,
  _load: (name: string) => Promise<TableAdapter>,
  _options: MaintainCatalogOptions,
): Promise<MaintainCatalogResult> {
  return {}
}
