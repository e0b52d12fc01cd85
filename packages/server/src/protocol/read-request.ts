import { formatTableName } from '@firnlake/catalog/api/names'
import { FirnlakeError, messageOf, show } from '@firnlake/model/errors'
import { type Json, JsonReader, parseVerbatimJson } from '@firnlake/model/json'
import { badRequest } from './refusal.js'

/** What separates a namespace's levels in a URL. */
export const LEVEL_SEPARATOR = '\u001f'

/** Parses a body, with every digit of its ids. `read` takes from it all that the request needs. */
export function readBody<Result>(bytes: unknown, read: (json: JsonReader) => Result): Result {
  if (!(bytes instanceof Uint8Array) || bytes.length === 0)
    throw badRequest('This request needs a JSON body.')
  let body: Json
  try {
    body = parseVerbatimJson(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  } catch {
    // The parser's message quotes the body, which may hold a secret.
    throw badRequest('The body is not valid JSON in UTF-8, or nests too deeply.')
  }
  try {
    return read(new JsonReader(new JsonReader({ body }, 'request').kept('body'), 'body'))
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof FirnlakeError)) throw error
    throw badRequest(`Malformed request: ${messageOf(error).replace(/\.$/, '')}.`)
  }
}

/** A member that is a list of text. */
export function readStrings(json: JsonReader, key: string): string[] {
  const items = json.array(key)
  if (items.every((item) => typeof item === 'string')) return [...items]
  throw new TypeError(`${key} must be a list of strings`)
}

/** A namespace as the catalog takes it. Every level is quoted, so that none of its characters is read as syntax. */
export function namespaceOf(levels: readonly string[]): string {
  if (levels.length === 0) throw badRequest('A namespace needs at least one level.')
  const dotted = levels.find((level) => level.includes('.'))
  if (dotted !== undefined)
    throw badRequest(
      `The namespace level ${show(dotted)} holds a dot, which this catalog puts between levels.`,
    )
  return levels.map((level) => `"${level.replaceAll('"', '""')}"`).join('.')
}

/** A table's name, and its namespace, as the catalog takes them. */
export interface Identifier {
  readonly namespace: string
  readonly name: string
}

/** The identifier of a table in a namespace. */
export function identifierOf(levels: readonly string[], table: string): Identifier {
  return { namespace: namespaceOf(levels), name: formatTableName({ namespace: levels.join('.'), table }) }
}

/** Reads the spec's `TableIdentifier`. */
export function readIdentifier(json: JsonReader): Identifier {
  return identifierOf(readStrings(json, 'namespace'), json.string('name'))
}
