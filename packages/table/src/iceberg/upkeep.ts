import type { HistoryUpkeep } from '../adapter/history-upkeep.js'
import type { IcebergAdapter } from './iceberg-adapter.js'

export function icebergUpkeep(_table: IcebergAdapter): HistoryUpkeep {
  return { thin: async () => ({}), deleteThinnedFiles: async () => ({}) }
}
