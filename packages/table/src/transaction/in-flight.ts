import { aboutTable } from '@firnlake/model/errors'
import type { FileWork, WriteResult } from '../adapter/table-adapter.js'

const inFlight = new WeakMap<object, Set<Promise<unknown>>>()

/** The writes that closing a catalog waits for. One from a stream is not among them, since it may never end. */
export function writesInFlight(catalog: object): Set<Promise<unknown>> {
  if (!inFlight.has(catalog)) inFlight.set(catalog, new Set())
  return inFlight.get(catalog)!
}

/** Counts a write as in flight until it ends, and adds the table's name to any error that lacks it. */
export async function trackWrite(
  catalog: object,
  table: string,
  { usesStream }: FileWork,
  written: Promise<WriteResult>,
): Promise<WriteResult> {
  const pending = writesInFlight(catalog)
  if (!usesStream) pending.add(written)
  try {
    return await written
  } catch (error) {
    throw aboutTable(table, error)
  } finally {
    pending.delete(written)
  }
}
