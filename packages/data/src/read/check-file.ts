import { readAvroRows } from '@firnlake/model/avro/avro-rows'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Storage } from '@firnlake/model/storage/storage'
import { damagedFile, ParquetFile } from '../parquet/parquet-file.js'
import { readDeletionVector } from '../puffin/deletion-vector.js'
import { requireRecordCount } from './file-request.js'
import { wholeRows } from './plain-parquet.js'

/** Raises an error unless a file is there, with the size and rows that its manifest records. `deep` checks and decodes all of it. */
export async function checkContentFile(storage: Storage, file: ContentFile, deep: boolean): Promise<void> {
  const { path, format } = file
  await requireRecordedSize(storage, file)
  if (file.keyMetadata?.length) return
  if (format === 'puffin') await readDeletionVector(storage, file)
  if (format === 'avro' && deep) {
    const count = async (): Promise<number> =>
      Array.from((await readAvroRows(await storage.read(path), path)).rows).length
    requireRecordCount(file, await count().catch((error) => Promise.reject(damagedFile(path, error))))
  }
  if (format !== 'parquet') return
  const parquet = await ParquetFile.open(storage, path)
  requireRecordCount(file, parquet.rowCount)
  if (deep) for await (const _ of wholeRows(parquet));
}

/** Checks that a file exists and was not cut short, without opening it. */
export async function requireRecordedSize(
  storage: Storage,
  { path, sizeInBytes }: ContentFile,
): Promise<void> {
  const { size } = await storage.stat(path)
  if (size !== sizeInBytes)
    throw damagedFile(path, `it has ${size} bytes, where the table recorded ${sizeInBytes}`)
}
