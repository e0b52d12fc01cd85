import type { Footprint } from '../adapter/footprint.js'
import type { MaintenanceOptions } from '../arguments/progress.js'
import type { DeltaAdapter } from './delta-adapter.js'

export async function deltaFootprint(_table: DeltaAdapter, _options: MaintenanceOptions): Promise<Footprint> {
  return {}
}
