import { existsSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, isAbsolute, posix, resolve, sep } from 'node:path'
import { FirnlakeError } from '../errors.js'

// Two letters or more, so that a Windows drive is not taken for a scheme.
const SCHEME = /^([a-z][a-z0-9+.-]+):\//i

/** The scheme of a location, in lower case, or `undefined` for a plain path. */
export function schemeOf(location: string): string | undefined {
  return SCHEME.exec(location)?.[1]?.toLowerCase()
}

/** Whether a location is a plain path or has the scheme `file`. */
export function isLocal(location: string): boolean {
  return (schemeOf(location) ?? 'file') === 'file'
}

/** Whether a location is `s3://…`, or Hadoop's `s3a://…` or `s3n://…`. */
export function isS3Location(location: string): boolean {
  return /^s3[an]?:\//i.test(location)
}

/** A server's URL as a message may show it: without the user, password and query, where secrets go. */
export function withoutSecrets(location: string): string {
  if (isLocal(location)) return location
  // Not by parsing, since the URL that most needs showing is the one that does not parse.
  return location.replace(/:\/\/.*@/s, '://').replace(/[?#].*/s, '')
}

/** The path of a local location. As in other engines, a `file:` location is not percent-decoded. */
export function localPath(location: string): string {
  const scheme = schemeOf(location)
  if (scheme === undefined) return location
  if (scheme !== 'file') {
    const file = withoutSecrets(location)
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      isS3Location(location)
        ? `Cannot reach ${file}: this takes a path on a local disk, and no ${scheme}:// location. Use a local copy. A copied table opens with openTable(folder, { relocate }).`
        : `Cannot reach ${file}: ${scheme}:// storage is not supported. Copy the table to a local disk, and open it with openTable(folder, { relocate }).`,
      { file },
    )
  }
  return location.replace(/^file:(\/\/(localhost)?(?=\/))?/i, '').replace(/^\/(?=[a-z]:[/\\])/i, '')
}

/** The absolute location that metadata records for a path. A location with a scheme stays as it is. */
export function toLocation(pathOrLocation: string): string {
  if (schemeOf(pathOrLocation) !== undefined) return withoutTrailingSlash(pathOrLocation)
  const path = resolve(pathOrLocation).replaceAll(sep, '/')
  // Engines that parse a location as a URL would cut it at these characters; a bare path is safe.
  if (/[#?;]/.test(path)) return path
  return `file://${path.startsWith('/') ? '' : '/'}${path}`
}

/** Whether a location is a path that would be taken from the working folder. */
export function isRelative(location: string): boolean {
  return schemeOf(location) === undefined && !isAbsolute(location)
}

/** A location that, if it is relative, is taken from a folder. */
export function resolveLocation(location: string, folder: string): string {
  if (!isRelative(location)) return location
  // The root is a scheme with its bucket or host, which `..` cannot leave.
  const [root = ''] = /^[a-z][a-z0-9+.-]+:(\/\/[^/]*)?/i.exec(folder) ?? []
  return withoutTrailingSlash(root + posix.join(folder.slice(root.length) || '/', location))
}

/** A location inside a folder. */
export function joinLocation(folder: string, ...names: string[]): string {
  return [withoutTrailingSlash(folder), ...names].join('/')
}

/** The last segment of a location. */
export function fileNameOf(location: string): string {
  return location.slice(location.lastIndexOf('/') + 1)
}

/** One spelling for each file: `/w/t`, `file:/w/t` and `file:///w/t/` all give `/w/t`. */
export function canonicalLocation(location: string): string {
  const spelled = schemeOf(location) === 'file' ? localPath(location) : location.replace(/^s3[an]?:/i, 's3:')
  return withoutTrailingSlash(spelled.replace(/^\.\//, ''))
}

/**
 * Users' text as one safe folder name: percent-escaped, never `.` or `..`, and at most `maxLength`
 * characters. Different texts may share a name, so nothing may read meaning back from it.
 */
export function escapeSegment(text: string, maxLength: number): string {
  const escaped = encodeURIComponent(text.slice(0, maxLength).toWellFormed()).replace(
    /[!'()*~]|^\.|\.$/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  )
  return escaped.slice(0, maxLength).replace(/%.?$/, '')
}

function withoutTrailingSlash(location: string): string {
  return location.endsWith('/') ? withoutTrailingSlash(location.slice(0, -1)) : location
}

/** Whether two locations name one file through one folder, however it is reached. A copy does not, even by hard link. */
export function isSamePlace(a: string, b: string): boolean {
  if (canonicalLocation(a) === canonicalLocation(b)) return true
  if (!isLocal(a) || !isLocal(b)) return false
  const [first, second] = [a, b].map((location) => {
    const path = localPath(location)
    if (!existsSync(path)) return undefined
    const { dev, ino } = statSync(dirname(path), { bigint: true })
    return `${dev} ${ino} ${basename(path)}`
  })
  return first !== undefined && first === second
}

/** Whether a location is a folder, or lies anywhere inside it. A location that climbs out again with `..` does not. */
export function isWithin(location: string, folder: string): boolean {
  const [path, parent] = [canonicalLocation(location), canonicalLocation(folder)]
  return (
    path === parent || (path.startsWith(`${parent}/`) && !`${path.slice(parent.length)}/`.includes('/../'))
  )
}

/** The folder that holds a location. */
export function folderOf(location: string): string {
  return location.slice(0, Math.max(0, location.lastIndexOf('/')))
}

/** Whether a local file exists, and is certainly not the other one, not even through a link. */
export function isOtherFile(location: string, other: string): boolean {
  if (!isLocal(location) || !isLocal(other)) return false
  const [first, second] = [location, other].map((each) =>
    statSync(localPath(each), { bigint: true, throwIfNoEntry: false }),
  )
  return first !== undefined && (first.dev !== second?.dev || first.ino !== second.ino)
}

/** One spelling for a file or folder, however it is reached: canonical, and with links resolved as far as it exists. */
export function realLocation(location: string): string {
  const canonical = canonicalLocation(location)
  if (schemeOf(canonical) !== undefined) return canonical
  const path = resolve(canonical || '/')
  const real = existsSync(path)
    ? realpathSync.native(path)
    : `${realLocation(dirname(path))}/${basename(path)}`
  return canonicalLocation(real.replaceAll(sep, '/'))
}
