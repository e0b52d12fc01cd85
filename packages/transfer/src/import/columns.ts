import { getOrCreate, groupBy } from '@firnlake/model/collections'
import { show } from '@firnlake/model/errors'
import { listNames } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import { didYouMean } from '@firnlake/table/arguments/suggest'
import { errorAt } from './records.js'

const indexes = new WeakMap<readonly Field[], ReadonlyMap<string, readonly Field[]>>()

/** A name without letter case and word separators, so that `User ID` matches `user_id`. */
export function nameKey(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '')
}

/** The field that a file means by a name: the one spelt so, or else the only one spelt like it. */
export function findField(fields: readonly Field[], name: string): Field | undefined {
  const index = getOrCreate(indexes, fields, () => groupBy(fields, (field) => nameKey(field.name)))
  const alike = index.get(nameKey(name)) ?? []
  return alike.length === 1 ? alike[0] : alike.find((field) => field.name === name)
}

/** The error for a column that the table lacks. */
export function extraColumn(
  place: { readonly file: string; readonly line?: number; readonly column: string },
  fields: readonly Field[],
): Error {
  const hint =
    didYouMean(
      place.column,
      fields.map(({ name }) => name),
    ) || ` It has ${listNames(fields)}.`
  const remedy = 'Rename it, or pass --extra-columns ignore or --extra-columns add'
  return errorAt('UNKNOWN_COLUMN', place, `the table has no such column.${hint} ${remedy}`)
}

/** The clause for two of a file's columns that mean one of the table's. */
export function repeatedColumn({ name }: Field): string {
  return `two columns stand for ${show(name)}. Rename or remove one`
}
