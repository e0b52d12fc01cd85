import { joinLocation } from '@firnlake/model/storage/location'

/** How much a job of upkeep did, such as `{ deletedFiles: 12 }`. All zero if it found nothing to do. */
export type UpkeepCounts = Readonly<Record<string, number>>

/** What a format does to keep its history small under a writer. Each job is safe beside any commit, and beside itself. */
export interface HistoryUpkeep {
  /** Writes the checkpoint that a writer's commits have left to it, if one is due. */
  checkpoint?(signal: AbortSignal | undefined): Promise<UpkeepCounts>
  /** Drops the writers' commits that no kept moment needs. It is called about once a second, so finding none is cheap. */
  thin(signal: AbortSignal | undefined): Promise<UpkeepCounts>
  /** Deletes the files that only thinned commits needed, once they have waited out the grace period. */
  deleteThinnedFiles(signal: AbortSignal | undefined): Promise<UpkeepCounts>
}

/** A table's folder for upkeep's own records. Other engines' clean-ups pass over its name, and no read needs it. */
export function upkeepFolder(location: string, ...parts: string[]): string {
  return joinLocation(location, '_firnlake', ...parts)
}
