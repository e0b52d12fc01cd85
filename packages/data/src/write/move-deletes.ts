import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Storage } from '@firnlake/model/storage/storage'
import { compareDatums } from '@firnlake/model/values/datum'
import { readDeletionVector } from '../puffin/deletion-vector.js'
import { readPositionDeletes } from '../read/position-deletes.js'
import { joinLists } from '../read/positions.js'
import { puffinWriter, writePositionFile } from './delete-writers.js'
import type { WriteTarget } from './write-target.js'

/** A position delete file or deletion vector, written again for data files whose paths have changed. */
export async function moveDeletes(
  source: Storage,
  file: ContentFile,
  move: (path: string) => string,
  target: WriteTarget,
): Promise<ContentFile> {
  const isVector = file.format === 'puffin'
  const byPath: ReadonlyMap<string, ArrayLike<number>> = isVector
    ? new Map([[file.referencedDataFile ?? '', await readDeletionVector(source, file)]])
    : await readPositionDeletes(source, file)
  const lists = Array.from(
    byPath,
    ([path, positions]) => [move(path), joinLists([positions]).sort()] as const,
  ).sort(([a], [b]) => compareDatums(a, b))
  if (!isVector) {
    const written = await writePositionFile(target, target.partitioning, file.partition, lists)
    return {
      ...file,
      ...written,
      referencedDataFile: file.referencedDataFile && move(file.referencedDataFile),
    }
  }
  const writer = puffinWriter(target)
  for (const [path, positions] of lists)
    await writer.add({ file: { ...file, path }, partitioning: target.partitioning }, positions)
  return (await writer.finish())[0]!
}
