import type { ManifestFile, Snapshot } from '@firnlake/format'
import { badRequest } from './refusal.js'

/** How many files a snapshot's new manifests mark as added. */
export type AddedFiles = Record<ManifestFile['content'], number>

/**
 * Refuses a snapshot that lacks files which its writer meant to add. Had it also removed the files that they
 * replace, their rows would be gone without an error. Totals are not compared: they inherit older mistakes.
 */
export function checkAdditions({ snapshotId, summary = {} }: Snapshot, { data, deletes }: AddedFiles): void {
  for (const [key, listed] of Object.entries({ 'added-data-files': data, 'added-delete-files': deletes })) {
    const claimed = Number(summary[key])
    if (claimed > listed)
      throw badRequest(
        `Snapshot ${snapshotId} has ${key} of ${claimed}, but its manifests add ${listed}, so it was not committed. ` +
          'Run the statement again. Iceberg Java 1.4.0 to 1.4.2 can drop files when it retries; 1.4.3 does not.',
      )
  }
}
