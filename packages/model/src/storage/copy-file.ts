import { throwIfAborted } from '../errors.js'
import type { FileWriter, Storage } from './storage.js'

const COPY_BYTES = 16 * 1024 * 1024

/** Copies a file in pieces. A source that is missing leaves nothing behind. */
export async function copyFile(
  source: Storage,
  location: string,
  create: () => FileWriter,
  signal: AbortSignal | undefined,
): Promise<void> {
  let out: FileWriter | undefined
  for (let offset = 0, length = COPY_BYTES; length === COPY_BYTES; offset += length) {
    throwIfAborted(signal)
    const bytes = await source.read(location, { offset, length: COPY_BYTES })
    out ??= create()
    await out.append([bytes])
    length = bytes.length
  }
  await out?.close()
}
