import { invalidArgument } from '../errors.js'
import { copyValue } from '../values/copy-value.js'

/** SQL text with values held apart from it, so that a value can never be read as SQL. */
export class SqlFragment {
  /** The text around the values: one piece more than there are values. */
  readonly pieces: readonly string[]
  readonly values: readonly unknown[]

  constructor(pieces: readonly string[], values: readonly unknown[]) {
    this.pieces = pieces
    this.values = values
  }

  /** The text, with `?` for each value. */
  toString(): string {
    return Array.from(partsOf(this), (part) => (typeof part === 'string' ? part : '?')).join('')
  }
}

/** The text and the bound values of a template and those inside it. A template built in a loop can nest too deeply for recursion. */
export function* partsOf(root: SqlFragment): Generator<string | { readonly value: unknown }> {
  for (const open = [{ fragment: root, index: 0 }]; open.length > 0; ) {
    const place = open.at(-1)!
    const { pieces, values } = place.fragment
    const index = place.index++
    yield pieces[index] ?? ''
    const value = values[index]
    if (index >= values.length) open.pop()
    else if (value instanceof SqlFragment) open.push({ fragment: value, index: 0 })
    else yield { value }
  }
}

/** A row filter: SQL text, or a `sql` template that binds values. */
export type Filter = string | SqlFragment

/**
 * Binds values into SQL. An array expands inside `IN (…)`, and another template nests.
 *
 * @example sql`country IN (${countries}) AND ts >= ${since}`
 */
export function sql(pieces: TemplateStringsArray, ...values: unknown[]): SqlFragment {
  if (!Array.isArray(pieces?.raw)) {
    throw invalidArgument('sql is a template tag: write sql`id = 1`, not sql(text).')
  }
  return new SqlFragment(
    pieces.map((piece, index) => piece ?? pieces.raw[index]),
    // A nested template has its copies already.
    values.map((value) => (value instanceof SqlFragment ? value : copyValue(value))),
  )
}

/** A column whose name is only known at run time. Several parts name a field inside a struct. */
sql.column = (...path: string[]): SqlFragment => {
  if (path.some((part) => typeof part !== 'string'))
    throw invalidArgument("sql.column takes names as text, such as sql.column('geo', 'lat').")
  return new SqlFragment([path.map((part) => `"${part.replaceAll('"', '""')}"`).join('.')], [])
}
