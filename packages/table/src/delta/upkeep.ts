import { checkpointIfDue } from '@firnlake/delta/upkeep/writer-checkpoints'
import type { HistoryUpkeep } from '../adapter/history-upkeep.js'
import type { DeltaAdapter } from './delta-adapter.js'

/** What keeps a Delta table's log small under a writer. */
export function deltaUpkeep({ log }: DeltaAdapter): HistoryUpkeep {
  return {
    checkpoint: async () => ({ checkpoints: Number(await checkpointIfDue(log)) }),
    thin: async () => ({}),
    deleteThinnedFiles: async () => ({}),
  }
}
