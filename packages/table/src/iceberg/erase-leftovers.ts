import { parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import { filterInSteps, mapConcurrently } from '@firnlake/model/concurrency'
import { unlessMissing } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import {
  canonicalLocation,
  fileNameOf,
  folderOf,
  isLocal,
  isWithin,
  realLocation,
} from '@firnlake/model/storage/location'
import type { FoundFile, Storage } from '@firnlake/model/storage/storage'
import { heldSnapshots } from '@firnlake/planner/erasure/history-eraser'
import type { EraseOptions } from '../adapter/eraser.js'
import { deleteFiles, type KeptFile, unneeded } from '../clean-up/delete-unneeded-files.js'
import { DeletionScope, type TableFolders } from '../clean-up/deletion-scope.js'
import { sparedForWrite } from '../erase/stray-rows.js'
import { readJournal } from './erase-journal.js'
import type { ErasedSnapshots } from './erase-snapshots.js'
import { taintedStrays } from './erase-strays.js'
import { doubtfulFiles, formerFiles, spentMarkers } from './former-files.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import type { Lineage } from './metadata-lineage.js'
import { neededFiles, type WholeTable } from './needed-files.js'
import { foldersOf } from './purge.js'
import { filesOn, pruneWaitingLists, waitingLists } from './thinned-files.js'
import { fence, lineageOf } from './vacuum.js'

const LANDING_MS = 1000
const SETTLING_PAUSES_MS = [50, 100, 200, 400, 800, 1600]

/** What came of deleting an erasure's files. */
export interface Leftovers {
  readonly deletedFiles: number
  readonly deletedBytes: number
  readonly keptFiles: readonly KeptFile[]
  /** Whether this or an interrupted erasure replaced files that lie outside the table's folders. */
  readonly hasOutsideFiles: boolean
  readonly isWriting: boolean
}

/** Deletes the files that this erasure or an interrupted one has replaced, and all other unneeded ones that hold its rows. */
export async function deleteLeftovers(
  table: IcebergAdapter,
  { condition, obsolete, released }: ErasedSnapshots,
  options: EraseOptions,
): Promise<Leftovers> {
  const catalog = table.catalog('erase')
  const [{ storage, runtime }, { signal, dryRun }, start] = [catalog, options, await table.load()]
  const [folders, journal] = [foldersOf(start), await readJournal(storage, start.metadata)]
  const isReplaced = (file: string): boolean =>
    obsolete.has(file) || released.has(file) || journal.lists(file)
  const hadRows = obsolete.size + released.size + journal.parts.length > 0
  const scope = await DeletionScope.of(catalog, folders)
  const isOwn = (file: string): boolean => isReplaced(file) || scope.wrote(file)
  const present = await filesIn(storage, folders, scope, isOwn)

  // Read after the listing, so that a file committed meanwhile is known to be needed.
  const lineage = await settledLineage(table)
  const { metadata, state } = lineage.latest
  const needed = await neededFiles(table, options)
  const held = await heldSnapshots(storage, state)
  for (const file of await reachableFiles(storage, metadata, held, { onError: unlessMissing }))
    needed.add(file)
  for (const file of dryRun ? [...obsolete, ...released] : []) needed.delete(file)
  const spare = await unneeded([...present.values()], needed, present)

  // Old metadata goes, and with it the proof that files which another engine expired are the table's. So those go too.
  const former = await formerFiles(
    storage,
    lineage,
    spare.map(({ location }) => location),
    needed,
    isOwn,
    signal,
  )
  const lost = lostCommits(lineage)
  const isDue = ({ location }: FoundFile): boolean =>
    isReplaced(location) || (hadRows && (former.has(location) || lost.has(location)))
  const context = { storage, runtime, signal, condition, metadata, needed, hadRows }
  const { tainted, isWriting } = await taintedStrays(
    await filterInSteps(spare, (file) => !isDue(file)),
    context,
  )
  const waiting = await filesOn(storage, metadata, await waitingLists(storage, metadata))
  const wasListed = (file: string): boolean => isReplaced(file) || former.has(file) || waiting.has(file)
  let { deletable, kept } = await scope.selectDeletable(
    [...(await filterInSteps(spare, isDue)), ...tainted],
    wasListed,
    await doubtfulFiles(storage, lineage, needed, signal),
  )

  // What no version ever listed may belong to a write in progress, so it goes only behind a fence.
  const isOrphan = (file: FoundFile): boolean => !wasListed(file.location) && !isDue(file)
  if (deletable.some(isOrphan) && !dryRun) {
    await letLand(runtime, deletable.filter(isOrphan))
    const left = await unneeded(deletable, await neededFiles(table, options), present)
    const areThere = await mapConcurrently(
      left,
      32,
      async (file) => !isOrphan(file) || storage.stat(file.location).catch(unlessMissing),
    )
    deletable = left.filter((_, at) => areThere[at])
  }
  const spared = isWriting ? sparedForWrite(deletable.filter(isOrphan), runtime.now()) : []
  kept.push(...spared)
  deletable = await unneeded(deletable, new Set(spared.map(({ file }) => file)), present)
  if (deletable.some(isOrphan) && !dryRun) {
    await table.commit(fence(table, deletable.filter(isOrphan), !catalog.replacesSnapshots), signal)
    deletable = await unneeded(deletable, await neededFiles(table, options), present)
  }
  const { deletedFiles, deletedBytes } = await deleteFiles(storage, deletable, options)
  if (!dryRun) {
    const markers = await spentMarkers(storage, lineage, deletable, runtime.now())
    const checksums = deletedFiles.filter((file) => isLocal(file) && !scope.wrote(file)).map(checksumOf)
    await inDeleteBatches(storage, [...checksums, ...markers.map(({ location }) => location)])
    const deleted = new Set(deletedFiles)
    await pruneWaitingLists(table, metadata, (file) => present.has(file) && !deleted.has(file))
    await storage.deleteEmptyFolders(folders.dataFolder)
    if (spared.length === 0 && !kept.some(({ file }) => isReplaced(file)))
      await inDeleteBatches(storage, journal.parts)
  }

  for (const file of obsolete) {
    if (needed.has(file))
      kept.push({ file, reason: 'a commit that landed meanwhile lists it, so erase again' })
    else if (!present.has(file) && (await storage.stat(file).catch(unlessMissing)))
      kept.push({ file, reason: "it is outside the table's folders" })
  }
  const { hasOutsideFiles } = journal
  return { deletedFiles: deletedFiles.length, deletedBytes, keptFiles: kept, hasOutsideFiles, isWriting }
}

/** The table's lineage. Another engine's or a REST server's commit in progress looks doubtful, so it has time to end. */
export async function settledLineage(table: IcebergAdapter): Promise<Lineage<WholeTable>> {
  const lineage = await lineageOf('erase', table)
  let { doubtful } = lineage
  for (const pauseMs of SETTLING_PAUSES_MS) {
    if (doubtful.length === 0) break
    await table.operations.runtime.sleep(pauseMs)
    const still = new Set((await lineageOf('erase', table)).doubtful.map(({ location }) => location))
    doubtful = doubtful.filter(({ location }) => still.has(location))
  }
  return { ...lineage, doubtful }
}

/** The files in a table's folders, by `canonicalLocation`. Other tables may share a folder outside its location, so there only its own count. */
async function filesIn(
  storage: Storage,
  { location: root, dataFolder, metadataFolder }: TableFolders,
  { found }: DeletionScope,
  isOwn: (location: string) => boolean,
): Promise<Map<string, FoundFile>> {
  const canonical = (file: FoundFile): FoundFile => ({ ...file, location: canonicalLocation(file.location) })
  const lists = [found.map(canonical)]
  for (const folder of [dataFolder, metadataFolder])
    if (!isWithin(realLocation(folder), realLocation(root)))
      lists.push((await storage.walk(folder)).map(canonical).filter(({ location }) => isOwn(location)))
  return new Map(lists.flat().map((file) => [file.location, file]))
}

/** The metadata files of commits that were never acknowledged, and can no longer land. */
function lostCommits({ markers, latest }: Lineage): Set<string | undefined> {
  const versionOf = (file = ''): number => parseMetadataFileName(fileNameOf(file))?.version ?? Infinity
  return new Set([...markers.values()].filter((file) => versionOf(file) <= versionOf(latest.location)))
}

/** Gives the write of the newest of some files a moment to commit them, or to take them back. */
async function letLand(runtime: Runtime, orphans: readonly FoundFile[]): Promise<void> {
  const newestMs = orphans.reduce((most, { modifiedMs }) => Math.max(most, modifiedMs), 0)
  const waitMs = Math.min(LANDING_MS, newestMs + LANDING_MS - runtime.now())
  if (waitMs > 0) await runtime.sleep(waitMs)
}

/** The hidden file that Hadoop keeps beside each, which would keep a partition's folder from going. */
function checksumOf(location: string): string {
  return `${folderOf(location)}/.${fileNameOf(location)}.crc`
}
