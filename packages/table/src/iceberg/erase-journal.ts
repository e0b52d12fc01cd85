import { createHash } from 'node:crypto'
import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { unlessMissing } from '@firnlake/model/errors'
import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { joinLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { upkeepFolder } from '../adapter/history-upkeep.js'

// Once an erasure has committed, nothing shows that the files which it replaced were the table's. So it lists them
// first, in a journal. A path can hold a partition's value, so the journal has only hashes.

/** The line for files that were replaced, and that a later run cannot find as they lie outside the table's folders. */
const OUTSIDE = 'outside'

/** What the erasures that have not finished were going to delete. */
export interface Journal {
  /** Its own files. */
  readonly parts: readonly string[]
  readonly hasOutsideFiles: boolean
  lists(location: string): boolean
}

/** Adds files, by `canonicalLocation`, to the journal. */
export async function addToJournal(
  { storage, runtime }: { readonly storage: Storage; readonly runtime: Runtime },
  { location }: TableMetadata,
  files: readonly string[],
  hasOutsideFiles: boolean,
): Promise<void> {
  const part = upkeepFolder(location, 'erasing', `${newUuid(runtime)}.hashes`)
  await storage.write(part, [Buffer.from([...files.map(hashOf), hasOutsideFiles ? OUTSIDE : ''].join('\n'))])
  await storage.flush([part])
}

/** A table's journal, which has no parts unless an erasure is under way or was cut off. */
export async function readJournal(storage: Storage, { location }: TableMetadata): Promise<Journal> {
  const folder = upkeepFolder(location, 'erasing')
  const parts = (await storage.list(folder)).flatMap((name) =>
    name.endsWith('.hashes') ? joinLocation(folder, name) : [],
  )
  const lines = new Set<string>()
  for (const part of parts)
    for (const line of new TextDecoder().decode(await storage.read(part).catch(unlessMissing)).split('\n'))
      lines.add(line)
  return { parts, hasOutsideFiles: lines.has(OUTSIDE), lists: (file) => lines.has(hashOf(file)) }
}

function hashOf(location: string): string {
  return createHash('sha256').update(location).digest('base64url')
}
