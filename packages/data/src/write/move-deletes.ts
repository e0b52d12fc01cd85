import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Storage } from '@firnlake/model/storage/storage'
import { compareDatums } from '@firnlake/model/values/datum'
import { readDeletionVector } from '../puffin/deletion-vector.js'
import { readPositionDeletes } from '../read/position-deletes.js'
import { joinLists } from '../read/positions.js'
import { puffinWriter, writePositionFile } from './delete-writers.js'
import type { WriteTarget } from './write-target.js'

/** Ascending positions, each list with the path of its data file. */
export type DeleteLists = readonly (readonly [dataFile: string, positions: Int32Array])[]

/** What a position delete file or deletion vector deletes. */
export async function readDeleteLists(source: Storage, file: ContentFile): Promise<DeleteLists> {
  if (file.format === 'puffin')
    return [[file.referencedDataFile ?? '', joinLists([await readDeletionVector(source, file)])]]
  return Array.from(await readPositionDeletes(source, file), ([path, positions]) => [
    path,
    joinLists([positions]).sort(),
  ])
}

/** A position delete file or deletion vector like `file`, with other lists. */
export async function writeDeleteLists(
  file: ContentFile,
  lists: DeleteLists,
  target: WriteTarget,
): Promise<ContentFile> {
  if (file.format !== 'puffin') {
    const sorted = lists.toSorted(([a], [b]) => compareDatums(a, b))
    const written = await writePositionFile(target, target.partitioning, file.partition, sorted)
    return { ...file, ...written, referencedDataFile: file.referencedDataFile && lists[0]?.[0] }
  }
  const writer = puffinWriter(target)
  for (const [path, positions] of lists)
    await writer.add({ file: { ...file, path }, partitioning: target.partitioning }, positions)
  return (await writer.finish())[0]!
}

/** A position delete file or deletion vector, written again for data files whose paths have changed. */
export async function moveDeletes(
  source: Storage,
  file: ContentFile,
  move: (path: string) => string,
  target: WriteTarget,
): Promise<ContentFile> {
  const lists = await readDeleteLists(source, file)
  return writeDeleteLists(
    file,
    lists.map(([path, positions]) => [move(path), positions]),
    target,
  )
}
