import type { PositionStore } from '../adapter/position-store.js'
import type { IcebergAdapter } from './iceberg-adapter.js'

export function icebergPositions(_table: IcebergAdapter): PositionStore {
  return {}
}
