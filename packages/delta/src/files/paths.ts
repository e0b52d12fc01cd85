import { bestEffort } from '@firnlake/model/errors'
import { canonicalLocation, isWithin, joinLocation, schemeOf } from '@firnlake/model/storage/location'

// The log spells a path as a URI: the folder `p=a%3Ab` is `p=a%253Ab` there. It is decoded exactly once.
// https://github.com/delta-io/delta/blob/master/PROTOCOL.md#add-file-and-remove-file

/** A logged path, decoded. A path that is no valid URI came from a writer that does not encode, and is kept. */
export function decodePath(path: string): string {
  if (!path.includes('%')) return path
  return bestEffort(() => decodeURIComponent(path)) ?? path
}

/** Whether a logged path names a file by itself, and not within the table's folder. */
export function isAbsolutePath(path: string): boolean {
  return path.startsWith('/') || schemeOf(path) !== undefined
}

/** One spelling for each logged path. */
export function filePathKey(path: string): string {
  return canonicalLocation(decodePath(path))
}

/** The file that a logged path means. */
export function resolvePath(table: string, path: string): string {
  return isAbsolutePath(path) ? decodePath(path) : joinLocation(table, filePathKey(path))
}

/** The path to log for a file in the table's folder. */
export function loggedPath(table: string, file: string): string {
  if (!isWithin(file, table)) throw new Error(`${file} is outside the table's folder`)
  const relative = canonicalLocation(file).slice(canonicalLocation(table).length + 1)
  return encodeURIComponent(relative).replaceAll('%2F', '/').replaceAll('%3D', '=')
}
