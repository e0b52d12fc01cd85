import type { Footprint } from '../adapter/footprint.js'
import type { MaintenanceOptions } from '../arguments/progress.js'
import type { IcebergAdapter } from './iceberg-adapter.js'

export async function icebergFootprint(
  _table: IcebergAdapter,
  _options: MaintenanceOptions,
): Promise<Footprint> {
  return {}
}
