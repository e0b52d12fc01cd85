import type { Catalog } from '@firnlake/catalog'
import { DeltaTable } from './delta/delta-table.js'
import { IcebergTable } from './iceberg/iceberg-table.js'
import type { TableFormat } from './table-format.js'

/** Runs a table's clean-up so that it works on a full disk, if its catalog keeps space in reserve. */
export function withReserve<Result>(table: TableFormat, cleanUp: () => Promise<Result>): Promise<Result> {
  const catalog: Partial<Catalog> | undefined =
    table instanceof DeltaTable ? table.home.catalog : table instanceof IcebergTable ? table.home : undefined
  return catalog?.reserve?.lendTo(cleanUp) ?? cleanUp()
}
