/** How far maintenance has come in one of its steps. */
export interface MaintenanceProgress {
  readonly step: 'rewriting' | 'reading snapshots' | 'deleting' | 'checking' | 'copying'
  readonly done: number
  readonly total: number
}

/** What every maintenance call takes. */
export interface MaintenanceOptions {
  /** Stops the call. What it has committed or deleted by then stays so. */
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: MaintenanceProgress) => void
}

/** The names of those options. */
export const MAINTENANCE_OPTIONS = ['signal', 'onProgress'] as const

/** The function to call each time that a unit of a step is done. */
export function ticker(
  { onProgress }: MaintenanceOptions,
  step: MaintenanceProgress['step'],
  total: number,
): () => void {
  let done = 0
  return () => onProgress?.({ step, done: Math.min(++done, total), total })
}
