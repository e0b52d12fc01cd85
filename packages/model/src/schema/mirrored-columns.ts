import { isDeepStrictEqual } from 'node:util'
import { invalidArgument } from '../errors.js'
import { type Column, columnsById } from './columns.js'
import type { Field, Schema } from './types.js'

// A mirror's columns are filled by name. But names cannot show that two columns have swapped theirs, or that one was
// dropped and added again. So a mirror records which of the source's columns each of its own has its values from.

/** A table's columns, with what identifies them. */
export interface KeyedSchema {
  readonly schema: Pick<Schema, 'fields'>
  /** Identifies a column among its siblings. A rename keeps it, and a column that is added again gets another. */
  columnKey(field: Field): string
}

/** By the key of a mirror's column: the key of the source's column that last filled it, and the name that both had. */
export type Origins = Readonly<Record<string, readonly [key: string, name: string]>>

/** A column of a mirror whose origin has been dropped, or has another name. */
export interface StaleColumn {
  readonly column: Column
  readonly origin: Column | undefined
}

/** The origins that a table property holds. */
export function readOrigins(properties: Readonly<Record<string, string>>, key: string): Origins {
  try {
    const entries = Object.entries<readonly [string, string]>(JSON.parse(properties[key] ?? '{}'))
    return Object.fromEntries(entries.map(([column, [origin, name]]) => [column, [origin, name]]))
  } catch {
    throw invalidArgument(`The table property ${key} is not as applyChanges wrote it. Remove it.`)
  }
}

/** The origins after the source's `output` has been written to the mirror. */
export function withOrigins(
  origins: Origins,
  mirror: KeyedSchema,
  source: KeyedSchema,
  output: readonly Field[],
): Origins {
  const written = byNames(output)
  const entries = [...byKey(mirror)].flatMap(([key, column]) => {
    const origin = written.get(namesOf(column))
    if (origin) return [[key, [keyOf(source, origin), origin.name]] as const]
    return Object.hasOwn(origins, key) ? [[key, origins[key]!] as const] : []
  })
  const next = Object.fromEntries(entries)
  return isDeepStrictEqual(next, origins) ? origins : next
}

/** The mirror's columns that no longer match their origins. Those that must go come first, as they may hold a name that is needed. */
export function staleColumns(origins: Origins, mirror: KeyedSchema, source: KeyedSchema): StaleColumn[] {
  const [ours, theirs] = [byKey(mirror), byKey(source)]
  const taken = byNames(source.schema.fields)
  const stale = Object.entries(origins).flatMap(([key, [originKey, name]]) => {
    const [column, origin] = [ours.get(key), theirs.get(originKey)]
    if (!column) return []
    // A column that was renamed to keep a dropped one's values is the mirror's own, until the source uses that name.
    const isStale = origin
      ? namesOf(origin) !== namesOf(column)
      : column.name === name || taken.has(namesOf(column))
    return isStale ? [{ column, origin }] : []
  })
  return [...stale.filter(({ origin }) => !origin), ...stale.filter(({ origin }) => origin)]
}

/** A column of `output` that is new to the mirror, and whose default the source's old rows have but the mirror's lack. */
export function missedDefault(
  origins: Origins,
  mirror: KeyedSchema,
  source: KeyedSchema,
  output: readonly Field[],
): Column | undefined {
  const known = new Set(Object.values(origins).map(([key]) => key))
  const ours = byNames(mirror.schema.fields)
  return [...byNames(output)].find(
    ([names, column]) =>
      column.field.initialDefault !== undefined &&
      !known.has(keyOf(source, column)) &&
      !isDeepStrictEqual(ours.get(names)?.field.initialDefault, column.field.initialDefault),
  )?.[1]
}

function byNames(fields: readonly Field[]): Map<string, Column> {
  return new Map([...columnsById({ fields }).values()].map((column) => [namesOf(column), column]))
}

function byKey(table: KeyedSchema): Map<string, Column> {
  return new Map([...columnsById(table.schema).values()].map((column) => [keyOf(table, column), column]))
}

function keyOf(table: KeyedSchema, { path }: Column): string {
  // The element of a list, and the key and value of a map, cannot be renamed.
  const isPart = (depth: number): boolean => depth > 0 && path[depth - 1]!.type.kind !== 'struct'
  return path
    .map((field, depth) => encodeURIComponent(isPart(depth) ? field.name : table.columnKey(field)))
    .join('/')
}

function namesOf({ path }: Column): string {
  return JSON.stringify(path.map(({ name }) => name))
}
