import { asBuffer } from '@firnlake/model/bytes'
import { unlessMissing } from '@firnlake/model/errors'
import { damagedLog, type LogPlace, logPath } from '../protocol/log-files.js'
import { erasureId, isErasing } from './erasure-id.js'
import type { DeltaState } from './state.js'

/** An object store dates a file anew when it is rewritten, so an erasure first saves the commits' times in this file. */
export const SAVED_TIMES_FILE = '_firnlake_commit_times'

/** By version. */
export type SavedTimes = Readonly<Record<number, number>>

const cached = new WeakMap<LogPlace, { readonly id: number; readonly times: SavedTimes }>()

/** The times that stand in for those of the commits' files. */
export async function readSavedTimes(place: LogPlace): Promise<SavedTimes> {
  const file = logPath(place, SAVED_TIMES_FILE)
  const bytes = await place.storage.read(file).catch(unlessMissing)
  try {
    return bytes ? JSON.parse(asBuffer(bytes).toString()) : {}
  } catch (cause) {
    throw damagedLog(place, file, cause)
  }
}

/** As `readSavedTimes`, which it calls only once after each erasure. */
export async function savedTimesAt(place: LogPlace, latest: DeltaState | undefined): Promise<SavedTimes> {
  const [id, known] = [erasureId(latest), cached.get(place)]
  if (id === 0) return {}
  if (known?.id === id && !isErasing(latest)) return known.times
  const times = await readSavedTimes(place)
  cached.set(place, { id, times })
  return times
}
