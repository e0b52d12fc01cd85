import type { Catalog } from '@firnlake/catalog/api/catalog'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { DeltaAdapter } from '../delta/delta-adapter.js'
import { IcebergAdapter } from '../iceberg/iceberg-adapter.js'

/** Runs a table's clean-up so that it works on a full disk, if its catalog keeps space in reserve. */
export function withReserve<Result>(table: TableAdapter, cleanUp: () => Promise<Result>): Promise<Result> {
  const catalog: Partial<Catalog> | undefined =
    table instanceof DeltaAdapter
      ? table.home.catalog
      : table instanceof IcebergAdapter
        ? table.home
        : undefined
  return catalog?.reserve?.lendTo(cleanUp) ?? cleanUp()
}
