import { findColumn, requireColumn } from '@firnlake/model/schema/columns'
import type { Field, Schema } from '@firnlake/model/schema/types'
import { NUMBERS } from '../query/assignment.js'
import type { Output } from '../query/query.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, isName, type Token } from '../syntax/tokens.js'
import { type NamedTable, pathTokens, type Renaming, withoutQualifier } from './expressions.js'

/** The kinds of WHEN, by the table API's names for them. */
export type Kind = 'whenMatched' | 'whenNotMatched' | 'whenNotMatchedBySource'

/**
 * Which of the source's columns a merge uses, and under what names. The table API matches columns by name, so key columns
 * and the columns for `*` get the target's names and types. Others get names like `id of the source`, to avoid a clash.
 */
export class MergeColumns {
  readonly keys: string[] = []
  readonly #target: NamedTable
  readonly #schema: Schema
  readonly #source: NamedTable
  readonly #sourceFields: readonly Field[]
  readonly #outputs = new Map<string, Output>()
  #takesAll = false

  constructor(target: NamedTable, schema: Schema, source: NamedTable, sourceFields: readonly Field[]) {
    this.#target = target
    this.#schema = schema
    this.#source = source
    this.#sourceFields = sourceFields
  }

  /** Call this after reading all clauses. If `*` leaves both a source column and a target column over, that is likely a typo. */
  outputs(): Output[] {
    const outputs = [...this.#outputs.values()]
    const unused = this.#sourceFields.find((_, at) => !outputs.some(({ position }) => position === at))
    if (this.#takesAll && unused && !this.#schema.fields.every(({ name }) => this.#outputs.has(name)))
      throw invalidStatement(
        `the target has no column ${unused.name} for * to fill. Rename it in the source, or leave it out`,
      )
    return outputs
  }

  /** Takes a condition of ON as a key if it is like `t.id = s.id`, and says whether it was. */
  takeKey(tokens: readonly Token[]): boolean {
    const cursor = new TokenCursor(tokens)
    const left = isName(cursor.next) && cursor.path()
    const right = left && cursor.accept('=', '==') && isName(cursor.next) && cursor.path()
    if (!left || !right || cursor.next) return false
    const sides = [left, right].map((path) => this.#sideOf(path, tokens[0]!))
    const [ours, theirs] = ['target', 'source'].map((wanted) =>
      sides.find((each) => each?.side === wanted && each.path.length === 1),
    )
    if (!ours || !theirs) return false
    const { field } = requireColumn(this.#schema, ours.path)
    if (this.keys.includes(field.name)) return false
    this.keys.push(field.name)
    this.#outputs.set(field.name, { position: this.#positionOf(theirs.path[0]!), field, fit: 'key' })
    return true
  }

  /** `*` as assignments, where needed: with `ON t.id = s.old_id`, the join uses `s.old_id`, but `*` must assign `s.id`. */
  spelledOut(): [string[], Token[]][] | undefined {
    const { alias, path } = this.#source
    const assignments = this.#schema.fields.flatMap(({ id, name }) => {
      const joined = this.keys.includes(name) ? this.#outputs.get(name)!.position : undefined
      const named = this.#sourceFields.findIndex(
        (each) => findColumn(this.#schema, [each.name])?.field.id === id,
      )
      const position = named < 0 ? joined : named
      return position === undefined ? [] : { name, position, isJoined: (joined ?? position) === position }
    })
    if (assignments.every(({ isJoined }) => isJoined)) return undefined
    const qualifier = alias === undefined ? path : [alias]
    return assignments.map(({ name, position }) => [
      [name],
      pathTokens([...qualifier, this.#sourceFields[position]!.name]),
    ])
  }

  takeAll(): void {
    this.#takesAll = true
    for (const [position, { name }] of this.#sourceFields.entries()) {
      const field = findColumn(this.#schema, [name])?.field
      if (field && !this.#outputs.has(field.name)) this.#outputs.set(field.name, { position, field })
    }
  }

  /**
   * A value that is just a column of the source, such as `'2024-03-10'` or `NULL` in VALUES, converted as INSERT would.
   * The table API converts only numbers. Gives `undefined` for any other value.
   */
  converted(kind: Kind, column: readonly string[], value: readonly Token[]): Token[] | undefined {
    const cursor = new TokenCursor(value)
    const path = isName(cursor.next) && cursor.path()
    const found = path && !cursor.next ? this.#sideOf(path, value[0]!, kind) : undefined
    const field = findColumn(this.#schema, withoutQualifier(this.#target, column) ?? column)?.field
    if (found?.side !== 'source' || found.path.length > 1 || !field) return undefined
    const position = this.#positionOf(found.path[0]!)
    if ([field, this.#sourceFields[position]!].every(({ type }) => NUMBERS.includes(type.kind)))
      return undefined
    const name = `${this.#sourceFields[position]!.name} of the source, for field ${field.id}`
    this.#outputs.set(name, { position, field, name })
    return pathTokens(['source', name])
  }

  /** Renames the columns in the conditions of ON that are not keys. Those may only test the target. */
  readonly targetOnly: Renaming = (path, at) => {
    const found = this.#sideOf(path, at)
    if (found?.side !== 'source') return found && pathTokens(found.path)
    throw invalidStatement(
      'ON can only say that columns are equal, and test columns of the target. Work other keys out, and filter the source, in USING (SELECT …)',
      at,
    )
  }

  renaming(kind: Kind): Renaming {
    return (path, at) => {
      if (path[0] === 'source' && this.#outputs.get(path[1]!)?.name) return undefined
      const found = this.#sideOf(path, at, kind)
      if (found?.side !== 'source') return found && pathTokens(['target', ...found.path])
      const [first, ...rest] = found.path
      const position = this.#positionOf(first!)
      const name = `${this.#sourceFields[position]!.name} of the source`
      this.#outputs.set(name, { position, field: { ...this.#sourceFields[position]!, name } })
      return pathTokens(['source', name, ...rest])
    }
  }

  /** `undefined` for a word that is no column of either side, such as a keyword. */
  #sideOf(
    path: readonly string[],
    at: Token,
    kind?: Kind,
  ): { side: 'target' | 'source'; path: readonly string[] } | undefined {
    const [ofTarget, ofSource] = [withoutQualifier(this.#target, path), withoutQualifier(this.#source, path)]
    if (ofTarget || ofSource)
      return ofTarget ? { side: 'target', path: ofTarget } : { side: 'source', path: ofSource! }
    const inTarget = kind !== 'whenNotMatched' && findColumn(this.#schema, path.slice(0, 1))
    const inSource =
      kind !== 'whenNotMatchedBySource' &&
      this.#sourceFields.some(({ name }) => name.toLowerCase() === path[0]!.toLowerCase())
    if (inTarget && inSource)
      throw invalidStatement(
        `${path[0]} could be of the target or of the source. Put the table's alias before it`,
        at,
      )
    return inTarget || inSource ? { side: inTarget ? 'target' : 'source', path } : undefined
  }

  #positionOf(name: string): number {
    const fields = this.#sourceFields.map((field, id) => ({
      ...field,
      id,
      type: { kind: 'unknown' } as const,
    }))
    return requireColumn({ fields }, [name]).field.id
  }
}
