import { isDeepStrictEqual } from 'node:util'
import { findColumn, listColumns } from './columns.js'
import type { Field, Schema } from './types.js'

/** The names along each column's path, by something that a rename keeps and a column that is added again does not. */
export type ColumnPaths = ReadonlyMap<string, readonly string[]>

/** A column that has been dropped, or renamed. */
export interface DepartedColumn {
  readonly path: readonly string[]
  readonly renamedTo: readonly string[] | undefined
}

/** `keyOf` gives what identifies a field among its siblings, such as its id. */
export function columnPaths(fields: readonly Field[], keyOf: (field: Field) => number | string): ColumnPaths {
  return new Map(
    listColumns(fields).map(({ path }) => [JSON.stringify(path.map(keyOf)), path.map(({ name }) => name)]),
  )
}

/** The columns of `before` that are not in the same place in `after`, even if another has taken their name. */
export function departedColumns(before: ColumnPaths, after: ColumnPaths): DepartedColumn[] {
  return [...before]
    .map(([key, path]) => ({ path, renamedTo: after.get(key) }))
    .filter(({ path, renamedTo }) => !renamedTo?.every((name, depth) => name === path[depth]))
}

/**
 * Whether a schema's names show that it has had the same rename. The old name must be gone from it, or have passed on by
 * another such rename, as in `v` to `old` and then `new` to `v`. After a swap of two names, nothing shows it.
 */
export function showsRename(
  schema: Schema,
  { path, renamedTo }: DepartedColumn,
  others: readonly DepartedColumn[],
): boolean {
  if (!findColumn(schema, path)) return true
  if (!renamedTo || !findColumn(schema, renamedTo)) return false
  const heir = others.find((other) => isDeepStrictEqual(other.renamedTo, path))
  const rest = others.filter((other) => other !== heir)
  return heir !== undefined && showsRename(schema, heir, rest)
}
