import { expandsTooFar, inMebibytes, LIMITS } from '@firnlake/model/limits'

/** Thrown for a row group that may well be sound. The message is a clause that follows the file's name. */
export class PastLimit extends Error {}

/** Throws if `what`, which has to be in memory all at once, is far larger than all that is stored for it. */
export function requireModestExpansion(what: string, storedBytes: number, expandedBytes: number): void {
  if (!expandsTooFar(storedBytes, expandedBytes)) return
  throw new PastLimit(
    `has ${what} expanding to over ${LIMITS.expansionRatio} times the bytes stored, and past the limit of ${inMebibytes(LIMITS.expandedBytes)}. Rewrite it with smaller pages and row groups`,
  )
}
