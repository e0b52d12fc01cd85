import type { HistoryUpkeep } from '../adapter/history-upkeep.js'
import type { DeltaAdapter } from './delta-adapter.js'

export function deltaUpkeep(_table: DeltaAdapter): HistoryUpkeep {
  return { thin: async () => ({}), deleteThinnedFiles: async () => ({}) }
}
