import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { badRequest } from '../protocol/refusal.js'

/**
 * Refuses a snapshot that lacks files which its writer meant to add. Had it also removed the files that they
 * replace, their rows would be gone without an error. Totals are not compared: they inherit older mistakes.
 */
export function checkAdditions({ snapshotId, summary = {} }: Snapshot, addedFiles: number): void {
  // One sum, since some releases of DuckDB count delete files as data files.
  const claimed = Number(summary['added-data-files'] ?? 0) + Number(summary['added-delete-files'] ?? 0)
  if (claimed > addedFiles)
    throw badRequest(
      `Snapshot ${snapshotId} was not committed: its manifests add ${addedFiles} of the ${claimed} new files in its summary. ` +
        'Run the statement again. Iceberg Java before 1.4.3 can drop files when it retries a commit.',
    )
}
