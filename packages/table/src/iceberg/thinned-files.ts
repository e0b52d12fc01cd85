import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { ignoring, unlessMissing } from '@firnlake/model/errors'
import { newUuid } from '@firnlake/model/runtime'
import { canonicalLocation, joinLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Thinned } from '@firnlake/planner/expiry/thin-snapshots'
import { upkeepFolder } from '../adapter/history-upkeep.js'
import { releasedFiles } from './former-files.js'
import type { IcebergAdapter } from './iceberg-adapter.js'

// A thinned snapshot leaves the metadata at once, but a scan may still be reading it. So its files are put on a
// waiting list, named by the time of the thinning. A list that is lost only leaves orphans, which a vacuum removes.

const LIST_NAME = /^(\d+)-[0-9a-f-]{36}\.files$/

/** The files that one round of thinning released. */
export interface WaitingList {
  readonly location: string
  readonly thinnedMs: number
}

/** Lists the files that only the thinned snapshots needed. Call it once their removal has landed. */
export async function writeWaitingList(
  { operations: { storage, runtime } }: IcebergAdapter,
  metadata: TableMetadata,
  { snapshots, neighbours }: Thinned,
): Promise<void> {
  const name = `${runtime.now()}-${newUuid(runtime)}.files`
  // A neighbour may have expired since. Then more is listed, and deleting checks every file anyway.
  const needed = await reachableFiles(storage, metadata, neighbours, { onError: ignoring('FILE_NOT_FOUND') })
  const released = await releasedFiles(storage, metadata, snapshots, needed, undefined)
  await writeList(
    storage,
    metadata,
    name,
    [...released].filter((path) => !needed.has(path)),
  )
}

function writeList(
  storage: Storage,
  { location }: TableMetadata,
  name: string,
  files: readonly string[],
): Promise<void> {
  // Relative, so that a copy of the table deletes its own files.
  const root = `${canonicalLocation(location)}/`
  const lines = files.map(
    (path) => `${JSON.stringify(path.startsWith(root) ? `./${path.slice(root.length)}` : path)}\n`,
  )
  return storage.write(upkeepFolder(location, 'thinned', name), [Buffer.from(lines.join(''))])
}

/** Takes a partition's files off the lists once they are gone, since their paths hold its values. */
export async function pruneWaitingLists(
  { operations: { storage, runtime } }: IcebergAdapter,
  metadata: TableMetadata,
  exists: (location: string) => boolean,
): Promise<void> {
  for (const list of await waitingLists(storage, metadata)) {
    const files = [...(await filesOn(storage, metadata, [list]))]
    const left = files.filter((path) => !path.includes('=') || exists(path))
    if (left.length === files.length) continue
    await writeList(storage, metadata, `${list.thinnedMs}-${newUuid(runtime)}.files`, left)
    await storage.delete(list.location)
  }
}

/** A table's waiting lists, oldest first. */
export async function waitingLists(storage: Storage, { location }: TableMetadata): Promise<WaitingList[]> {
  const folder = upkeepFolder(location, 'thinned')
  return (await storage.list(folder))
    .filter((name) => LIST_NAME.test(name))
    .map((name) => ({ location: joinLocation(folder, name), thinnedMs: Number.parseInt(name, 10) }))
    .sort((a, b) => a.thinnedMs - b.thinnedMs)
}

/** The files on some lists, by `canonicalLocation`. */
export async function filesOn(
  storage: Storage,
  metadata: TableMetadata,
  lists: readonly WaitingList[],
): Promise<Set<string>> {
  const [files, root] = [new Set<string>(), canonicalLocation(metadata.location)]
  await mapConcurrently(lists, 4, async ({ location }) => {
    const text = new TextDecoder().decode(await storage.read(location).catch(unlessMissing))
    // A power cut may have left part of a line.
    for (const [line] of text.matchAll(/^"[^\0\n]*"(?=\n)/gm))
      files.add((JSON.parse(line) as string).replace(/^\.(?=\/)/, () => root))
  })
  return files
}

/** The files of thinned snapshots that have yet to be deleted, by `canonicalLocation`. A few may be needed after all. */
export async function waitingFiles(table: IcebergAdapter): Promise<Set<string>> {
  const [{ storage }, { metadata }] = [table.operations, await table.load()]
  return filesOn(storage, metadata, await waitingLists(storage, metadata))
}
