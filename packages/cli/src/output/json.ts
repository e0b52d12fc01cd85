import { type Renderer, toJsonValue } from '../engine/internals.js'
import { escapeControls } from './terminal.js'

/** One line of JSON. 64-bit integers are strings, since most readers would round them. */
export function toJson(value: unknown): string {
  const text = JSON.stringify(toJsonValue(value), (_, item) =>
    typeof item === 'bigint' ? String(item) : item,
  )
  // `JSON.stringify` escapes only the first 32 of the characters that a terminal acts on.
  return escapeControls(text)
}

/** An object of the API, with its own members named as columns are: `snapshotId` becomes `snapshot_id`. */
export function snakeCase(result: object): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(result).map(([key, value]) => [
      key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      value,
    ]),
  )
}

/** Renders the items of a JSON array, one a line. The caller closes it. */
export function jsonItemRenderer(): Renderer {
  let count = 0
  return (rows) => rows.map((row) => `${count++ === 0 ? '[' : ','}\n${toJson(row)}`).join('')
}
