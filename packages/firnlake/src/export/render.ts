import { stringifyJson } from '@firnlake/format'
import { stringify as toCsv } from 'csv-stringify/sync'
import { toJsonValue } from '../json-values.js'
import type { AnyRow } from '../row-types.js'

/** Turns rows into text, a chunk at a time. The first chunk, even an empty one, carries the header. */
export type Renderer = (rows: readonly AnyRow[]) => string

/** Renders JSON Lines. */
export function jsonRenderer(): Renderer {
  return (rows) => rows.map((row) => `${stringifyJson(toJsonValue(row))}\n`).join('')
}

/** Renders CSV. */
export function csvRenderer(columns: readonly string[]): Renderer {
  let header: (readonly string[])[] = [columns]
  // Quotes tell an empty string from a null.
  const cast = { string: (value: string) => ({ value, quoted_empty: value === '', quoted: value === '' }) }
  return (rows) => {
    const records = [...header, ...rows.map((row) => columns.map((name) => toText(row[name])))]
    header = []
    return toCsv(records, { cast })
  }
}

/** A value as the text of one cell. Nested values become JSON. */
export function toText(value: unknown): string | null {
  const json = toJsonValue(value)
  return json === null || typeof json === 'string' ? json : stringifyJson(json)
}
