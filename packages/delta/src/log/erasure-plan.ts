import { asBuffer } from '@firnlake/model/bytes'
import { unlessMissing } from '@firnlake/model/errors'
import { type JsonObject, parseJson, stringifyJson } from '@firnlake/model/json'
import type { Add } from '../protocol/actions.js'
import { damagedLog, type LogPlace, logPath } from '../protocol/log-files.js'
import { PLAN_PREFIX } from './erasure-id.js'

/** The members that change in the actions of a file. */
export type Successor = Pick<Add, 'path' | 'stats' | 'tags' | 'deletionVector'> & { readonly size?: number }

/** What becomes of a logical file. */
export type Fate = {
  /** `null` if nothing is left of it. A vacuumed file succeeds itself, without the bounds in its statistics. */
  readonly successor: Successor | null
  /** Whether its path and partition values give an erased row away, so that not even a tombstone may stay. */
  readonly isTelling: boolean
}

/** All that is left to do once an erasure has been committed. It needs no condition, so any erasure can finish it. */
export type ErasurePlan = {
  /** By `logicalFileKey`. */
  readonly fates: Readonly<Record<string, Fate>>
  /** By version, each `commitInfo` that changes. */
  readonly infos: Readonly<Record<number, JsonObject>>
  /** The files to delete, by their paths within the table's folder. */
  readonly doomed: readonly string[]
  /** For both of the erasure's commits. */
  readonly note: { readonly message?: string; readonly author?: string }
}

/** Where an erasure's plan is. */
export function planPath(place: LogPlace, id: number): string {
  return logPath(place, PLAN_PREFIX + id)
}

/** The bytes of a plan. */
export function encodePlan(plan: ErasurePlan): Uint8Array {
  return Buffer.from(stringifyJson(plan))
}

/** An erasure's plan, unless it has been carried out. */
export async function readPlan(place: LogPlace, id: number): Promise<ErasurePlan | undefined> {
  const file = planPath(place, id)
  const bytes = await place.storage.read(file).catch(unlessMissing)
  try {
    return bytes && (parseJson(asBuffer(bytes).toString()) as ErasurePlan)
  } catch (cause) {
    throw damagedLog(place, file, cause)
  }
}
