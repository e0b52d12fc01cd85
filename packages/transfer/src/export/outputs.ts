import { chmod, realpath, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { invalidArgument } from '@firnlake/model/errors'
import { newUuid, systemRuntime } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { LocalStorage } from '@firnlake/model/storage/local-storage'
import { localPath } from '@firnlake/model/storage/location'
import type { FileWriter } from '@firnlake/model/storage/storage'
import { givenLocation } from '@firnlake/table/storage/file-urls'

/** Lets `write` fill a temporary file beside the path, which gets its real name only once it is whole and on disk. */
export async function writeWhole<Result>(
  given: string,
  replace: boolean,
  write: (out: FileWriter) => Promise<Result>,
): Promise<Result> {
  const refuse = (problem: string): never => {
    throw invalidArgument(`${given} ${problem}.`, { file: given })
  }
  const refuseTaken = (): never => refuse('exists already. Choose another name, or pass --replace')
  const named = localPath(givenLocation(given))
  // Replacing a link should change the file that it stands for.
  const path = await realpath(named).catch(() => named)
  const existing = await stat(path).catch(() => undefined)
  if (existing && !existing.isFile()) refuse('is not a file. Name one, or - for standard output')
  if (existing && !replace) refuseTaken()

  const storage = new LocalStorage()
  const temporary = join(dirname(path), `.${basename(path).slice(0, 40)}.${newUuid(systemRuntime)}.tmp`)
  try {
    const out = storage.create(temporary)
    await out.append([])
    // Before any row is in it, the new file is as private as the file that it replaces.
    if (existing) await chmod(temporary, existing.mode | 0o200)
    const result = await write(out)
    await storage.flush([temporary])
    if (!(await storage.publish(temporary, path, { replace }))) refuseTaken()
    await storage.flush([path])
    return result
  } finally {
    await deleteQuietly(storage, [temporary])
  }
}

/** Writes a stream of text to a file, through gzip if asked. */
export async function writeText(text: AsyncIterable<string>, out: FileWriter, gzip: boolean): Promise<void> {
  const drain = async (pieces: AsyncIterable<string | Buffer>): Promise<void> => {
    for await (const piece of pieces) await out.append([Buffer.from(piece)])
    await out.close()
  }
  await (gzip ? pipeline(text, createGzip({ chunkSize: 2 ** 20 }), drain) : drain(text))
}
