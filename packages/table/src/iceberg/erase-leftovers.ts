import { parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import { filterInSteps } from '@firnlake/model/concurrency'
import { unlessMissing } from '@firnlake/model/errors'
import { nameMappingOf } from '@firnlake/model/schema/name-mapping'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { canonicalLocation, fileNameOf, folderOf, isLocal, isWithin } from '@firnlake/model/storage/location'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { heldSnapshots } from '@firnlake/planner/erasure/history-eraser'
import type { EraseOptions } from '../adapter/eraser.js'
import { deleteFiles, type KeptFile, unneeded } from '../clean-up/delete-unneeded-files.js'
import { DeletionScope } from '../clean-up/deletion-scope.js'
import { readJournal } from './erase-journal.js'
import type { ErasedSnapshots } from './erase-snapshots.js'
import { taintedStrays } from './erase-strays.js'
import { doubtfulFiles, formerFiles, spentMarkers } from './former-files.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { neededFiles } from './needed-files.js'
import { foldersOf } from './purge.js'
import { filesOn, pruneWaitingLists, waitingLists } from './thinned-files.js'
import { fence, lineageOf } from './vacuum.js'

/** What came of deleting an erasure's files. */
export interface Leftovers {
  readonly deletedFiles: number
  readonly deletedBytes: number
  readonly keptFiles: readonly KeptFile[]
  /** Whether this or an interrupted erasure replaced files that lie outside the table's folders. */
  readonly hasOutsideFiles: boolean
}

/** Deletes the files that this erasure or an interrupted one has replaced, and all other unneeded ones that hold its rows. */
export async function deleteLeftovers(
  table: IcebergAdapter,
  { condition, obsolete, released }: ErasedSnapshots,
  options: EraseOptions,
): Promise<Leftovers> {
  const catalog = table.catalog('erase')
  const [{ storage, runtime }, { signal, dryRun }, start] = [catalog, options, await table.load()]
  const folders = foldersOf(start)
  const journal = await readJournal(storage, start.metadata)
  const scope = await DeletionScope.of(catalog, folders)
  const present = new Map(scope.found.map((file) => [canonicalLocation(file.location), file]))
  const isReplaced = (location: string): boolean =>
    obsolete.has(location) || released.has(location) || journal.lists(location)
  // Other tables may write to the same `write.data.path`, so there only the table's own files are looked at.
  for (const folder of [folders.dataFolder, folders.metadataFolder])
    for (const file of isWithin(folder, folders.location) ? [] : await storage.walk(folder)) {
      const location = canonicalLocation(file.location)
      if (isReplaced(location) || scope.wrote(location)) present.set(location, file)
    }

  // Read after the listing, so that a file committed meanwhile is known to be needed.
  const lineage = await lineageOf('erase', table)
  const { metadata, state } = lineage.latest
  const needed = await neededFiles(table, options)
  const held = await heldSnapshots(storage, state)
  for (const file of await reachableFiles(storage, metadata, held, { onError: unlessMissing }))
    needed.add(file)
  for (const file of dryRun ? [...obsolete, ...released] : []) needed.delete(file)
  const spare = await unneeded(
    Array.from(present, ([location, file]) => ({ ...file, location })),
    needed,
    present,
  )
  const hadRows = obsolete.size + released.size + journal.parts.length > 0
  const former = await formerFiles(
    storage,
    lineage,
    spare.map(({ location }) => location),
    needed,
    (location) => isReplaced(location) || scope.wrote(location),
    signal,
  )
  const waiting = await filesOn(storage, metadata, await waitingLists(storage, metadata))
  const wasListed = (location: string): boolean =>
    isReplaced(location) || former.has(location) || waiting.has(location)

  // Old metadata goes, and with it the proof that files which another engine expired are the table's. So those go too.
  const crashed = new Set(lineage.markers.values())
  const versionOf = (location: string): number =>
    parseMetadataFileName(fileNameOf(location))?.version ?? Infinity
  const isOutdated = (location: string): boolean =>
    former.has(location) ||
    (crashed.has(location) && versionOf(location) <= versionOf(lineage.latest.location))
  const isDue = ({ location }: FoundFile): boolean =>
    isReplaced(location) || (hadRows && isOutdated(location))
  const strays = await taintedStrays(await filterInSteps(spare, (file) => !isDue(file)), {
    storage,
    runtime,
    signal,
    condition,
    nameMapping: nameMappingOf(metadata.properties),
    metadata,
    needed,
    hadRows,
  })
  const doubts = await doubtfulFiles(storage, lineage, needed, signal)
  let { deletable, kept } = await scope.selectDeletable(
    [...(await filterInSteps(spare, isDue)), ...strays],
    wasListed,
    doubts,
  )

  // What no version ever listed may belong to a write in progress.
  const orphans = deletable.filter((file) => !wasListed(file.location) && !isDue(file))
  if (orphans.length > 0 && !dryRun) {
    await table.commit(fence(table, orphans, !catalog.replacesSnapshots), signal)
    deletable = await unneeded(deletable, await neededFiles(table, options), present)
  }
  const { deletedFiles, deletedBytes } = await deleteFiles(storage, deletable, options)
  if (!dryRun) {
    // Hadoop keeps a hidden checksum beside each file, which would keep a partition's folder from going.
    const checksums = deletedFiles.flatMap((location) =>
      scope.wrote(location) || !isLocal(location) ? [] : `${folderOf(location)}/.${fileNameOf(location)}.crc`,
    )
    const markers = await spentMarkers(storage, lineage, deletable, runtime.now())
    await inDeleteBatches(storage, [...checksums, ...markers.map(({ location }) => location)])
    for (const location of deletedFiles) present.delete(location)
    await pruneWaitingLists(table, metadata, (location) => present.has(location))
    await storage.deleteEmptyFolders(folders.dataFolder)
    if (!kept.some(({ file }) => isReplaced(file))) await inDeleteBatches(storage, journal.parts)
  }

  for (const file of obsolete) {
    if (needed.has(file))
      kept.push({ file, reason: 'a commit that landed meanwhile lists it, so erase again' })
    else if (!present.has(file) && (await storage.stat(file).catch(unlessMissing)))
      kept.push({ file, reason: "it is outside the table's folders" })
  }
  return {
    deletedFiles: deletedFiles.length,
    deletedBytes,
    keptFiles: kept,
    hasOutsideFiles: journal.hasOutsideFiles,
  }
}
