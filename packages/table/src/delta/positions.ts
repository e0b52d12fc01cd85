import type { PositionStore } from '../adapter/position-store.js'
import type { DeltaAdapter } from './delta-adapter.js'

export function deltaPositions(_table: DeltaAdapter): PositionStore {
  return {}
}
