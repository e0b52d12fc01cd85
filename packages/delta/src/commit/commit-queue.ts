import type { DeltaLog } from '../log/delta-log.js'

const lastInLine = new WeakMap<DeltaLog, Promise<unknown>>()

/** Runs one log's attempts one after another. Raced against each other, n commits would take n² round trips. */
export function oneAtATime<Result>(log: DeltaLog, attempt: () => Promise<Result>): Promise<Result> {
  const result = Promise.resolve(lastInLine.get(log)).then(attempt)
  const ignore = (): void => undefined
  lastInLine.set(log, result.then(ignore, ignore))
  return result
}
