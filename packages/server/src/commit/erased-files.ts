import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { erasedMs } from '@firnlake/format/metadata/table-metadata'
import { reachableFiles, walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import type { TableDraft } from '@firnlake/format/update/table-draft'
import { hasCode } from '@firnlake/model/errors'
import { onlyDataFile } from '@firnlake/model/files/content-file'
import { canonicalLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { outdated } from '../protocol/refusal.js'

/**
 * Refuses a snapshot that was built on its parent as that was before an erasure. The parent has kept its id, so no
 * requirement catches this. But such a snapshot keeps, removes or deletes from a file that the parent no longer has.
 */
export async function requireNothingErased(
  storage: Storage,
  { name, base, metadata }: TableDraft,
  snapshot: Snapshot,
): Promise<void> {
  const { snapshotId, parentId } = snapshot
  const lastMs = erasedMs(base.metadata)
  const parent = lastMs > 0 && parentId !== undefined ? await base.history.snapshot(parentId) : undefined
  if (!parent || parent.timestampMs >= lastMs) return
  const refusal = (): Error =>
    outdated(`Rows of ${name} have been erased since it was loaded. Load the table and try again.`)
  const [known, named] = [await reachableFiles(storage, metadata, [parent]), new Set<string>()]
  await walkSnapshots(storage, metadata, [snapshot], {
    wantsManifest: ({ path }) => !known.has(canonicalLocation(path)),
    onManifest(_, entries) {
      for (const { status, snapshotId: addedBy, file } of entries) {
        const isNew = status === 'added' && addedBy === snapshotId
        if (isNew) known.add(canonicalLocation(file.path))
        named.add(canonicalLocation((isNew && onlyDataFile(file)) || file.path))
      }
    },
    onError(error) {
      throw hasCode(error, 'FILE_NOT_FOUND') ? refusal() : error
    },
  })
  if ([...named].some((path) => !known.has(path))) throw refusal()
}
