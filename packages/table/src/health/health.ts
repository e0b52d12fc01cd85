import type { TableAdapter } from '../adapter/table-adapter.js'
import type { MaintenanceOptions } from '../arguments/progress.js'

export type TableHealth = object

export async function tableHealth(_table: TableAdapter, _options: MaintenanceOptions): Promise<TableHealth> {
  return {}
}
