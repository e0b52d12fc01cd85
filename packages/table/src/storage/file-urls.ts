import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { FOLDER_PROPERTIES } from '@firnlake/format/metadata/table-metadata'
import { bestEffort, invalidArgument } from '@firnlake/model/errors'
import { localPath, realLocation, schemeOf, toLocation } from '@firnlake/model/storage/location'
import type { Moves } from '@firnlake/model/storage/relocated-storage'

/**
 * The location that a user means. In a `file:` URL, `%20` is a space. But in the `file:` locations of Iceberg metadata,
 * which users get from `describe()` and `plan()` and pass back, `%20` is three characters of a name. The two look
 * alike, so the reading with more of its path on disk wins. If the escapes are all in names that do not exist yet, the
 * decoded reading does.
 */
export function givenLocation<Given extends string | undefined>(location: Given): Given | string {
  const decoded = typeof location === 'string' ? decodedPath(location) : undefined
  if (location === undefined || decoded === undefined) return location
  const literal = localPath(location)
  const [ofDecoded, ofLiteral] = [existingPart(decoded), existingPart(literal)]
  const lead = depthOf(ofDecoded) - depthOf(ofLiteral)
  if (lead < 0) return location
  if (lead > 0 || realLocation(ofDecoded) === realLocation(ofLiteral)) return decoded
  throw invalidArgument(
    `${location} could mean ${decoded} or ${literal}, since both ${ofDecoded} and ${ofLiteral} exist. Pass the one that you mean as a plain path, without file:.`,
    { file: location },
  )
}

/** The properties, with `givenLocation` applied to those of these keys. */
export function withGivenLocations<Properties extends Readonly<Record<string, string>> | undefined>(
  properties: Properties,
  keys: readonly string[] = FOLDER_PROPERTIES,
): Properties {
  const given = keys.flatMap((key) => (properties?.[key] ? [[key, givenLocation(properties[key])]] : []))
  return given.length > 0 ? { ...properties, ...Object.fromEntries(given) } : properties
}

/** The decoded path of a `file:` URL with escapes. `undefined` if it has none, or any like `100%` or `a%2Fb`. */
function decodedPath(location: string): string | undefined {
  if (schemeOf(location) !== 'file' || !location.includes('%') || /%(2f|00)/i.test(location)) return undefined
  return bestEffort(() => decodeURIComponent(localPath(location)))
}

/** The path itself if it exists, or else the nearest folder above it that does. */
function existingPart(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : existingPart(dirname(path))
}

function depthOf(path: string): number {
  return path.split('/').filter(Boolean).length
}

/** Reads the `relocate` option. */
export function toMoves(relocate: Readonly<Record<string, string>> = {}): Moves {
  const moves = Object.entries(relocate).map(([from, to]) => [from, toLocation(givenLocation(to))] as const)
  // The old folder is gone, so the disk cannot tell whether a `%20` in its name meant a space. Both readings are mapped.
  const decoded = moves.map(([from, to]) => [decodedPath(from) ?? from, to] as const)
  return Object.fromEntries([...decoded, ...moves])
}
