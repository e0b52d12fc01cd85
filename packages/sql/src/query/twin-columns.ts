import { listColumns } from '@firnlake/model/schema/columns'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import { childrenOf, type Field, type Type, withChildren } from '@firnlake/model/schema/types'
import { invalidStatement, isName, quoteName, spells, type Token } from '../syntax/tokens.js'

/** A struct's member that DuckDB knows by another name. */
interface TwinMember {
  readonly duckName: string
  /** The names of the fields that it is in, in lower case. */
  readonly owners: Set<string>
}

/**
 * Columns and struct members whose names differ from an earlier one's only in letter case. DuckDB cannot tell those
 * apart, so it knows `ID` beside `id` as `ID_1`. The query is respelled on the way in, and the result's names are restored.
 */
export class TwinColumns {
  readonly #columns = new Map<string, string>()
  readonly #members = new Map<string, TwinMember>()
  readonly #fields: readonly Field[]

  constructor(tables: readonly (readonly Field[])[]) {
    for (const fields of tables)
      for (const [name, duckName] of twinsIn(fields)) this.#columns.set(name, duckName)
    const all = tables.flatMap((fields) => listColumns(fields))
    this.#fields = all.map(({ field }) => field)
    for (const { field, path } of all) {
      for (const [name, duckName] of field.type.kind === 'struct' ? twinsIn(field.type.fields) : []) {
        const owners = [
          ...(this.#members.get(name)?.owners ?? []),
          ...path.map((each) => each.name.toLowerCase()),
        ]
        this.#members.set(name, { duckName, owners: new Set(owners) })
      }
    }
  }

  respell(given: readonly Token[]): readonly Token[] {
    const tokens = this.#inOwnCase(given)
    if (this.#columns.size + this.#members.size === 0) return tokens
    return tokens.map((token, index) => {
      const member = this.#memberAt(tokens, index)
      if (member && (token.bound || token.kind === 'string'))
        return { ...token, kind: 'string', text: member, bound: undefined }
      const text = member ?? (isName(token) && this.#columns.get(token.text))
      return text ? { ...token, kind: 'quoted', text } : token
    })
  }

  restore(fields: readonly Field[]): readonly Field[] {
    if (this.#columns.size + this.#members.size === 0) return fields
    const members = Array.from(this.#members, ([name, { duckName }]) => [duckName, name] as const)
    const names = new Map([
      ...members,
      ...Array.from(this.#columns, ([name, duckName]) => [duckName, name] as const),
    ])
    // A column that really has such a name keeps it.
    const isOwn = (name: string): boolean => this.#fields.some((field) => field.name === name)
    const restored = (siblings: readonly Field[]): Field[] =>
      siblings.map((field) => {
        const name = names.get(field.name)
        const isFree =
          name !== undefined && !isOwn(field.name) && siblings.every((each) => each.name !== name)
        return {
          ...field,
          name: isFree ? name : field.name,
          type: withChildren(field.type, restored(childrenOf(field.type))),
        }
      })
    return restored(fields)
  }

  /** DuckDB ignores the case of ASCII letters only, so `ÅR` becomes the column's own `år`. An alias stays as it is. */
  #inOwnCase(tokens: readonly Token[]): readonly Token[] {
    const isOdd = (token: Token): boolean => isName(token) && /[^\0-\x7f]/.test(token.text)
    if (!tokens.some(isOdd)) return tokens
    const names = new Set(this.#fields.map(({ name }) => name))
    const aliases = new Set(
      tokens.filter((_, index) => spells(tokens[index - 1], 'AS')).map(({ text }) => text),
    )
    const byLowerCase = new Map<string, string | undefined>()
    for (const name of names)
      byLowerCase.set(name.toLowerCase(), byLowerCase.has(name.toLowerCase()) ? undefined : name)
    return tokens.map((token, index) => {
      // Before a dot, it may be a table's name.
      const isOpen =
        isOdd(token) && !spells(tokens[index + 1], '.') && !names.has(token.text) && !aliases.has(token.text)
      const text = isOpen && byLowerCase.get(token.text.toLowerCase())
      return text ? { ...token, text } : token
    })
  }

  /** DuckDB's name for the member that a token takes, as in `words.Cat`, `words['Cat']` or `struct_extract(words, 'Cat')`. */
  #memberAt(tokens: readonly Token[], index: number): string | undefined {
    const [token, before, owner] = [tokens[index]!, tokens[index - 1], tokens[index - 2]]
    const name = token.bound ? token.bound.value : token.text
    const twin = typeof name === 'string' && this.#members.get(name)
    if (!twin) return undefined
    const isOwner = isName(owner) && twin.owners.has(owner.text.toLowerCase())
    if (isName(token)) {
      const namesakes = this.#fields.filter((field) => field.name === name).length
      const twins = this.#fields.filter(({ type }) => twinsIn(childrenOf(type)).has(name)).length
      if (namesakes === twins) return spells(before, '.') ? twin.duckName : undefined
      return spells(before, '.') && (isOwner || !isName(owner)) ? twin.duckName : undefined
    }
    let call = index - 3
    while (spells(tokens[call], '.')) call -= 2
    if (spells(before, ',') && spells(tokens[call - 1], 'STRUCT_EXTRACT')) return twin.duckName
    if (!spells(before, '[') || !spells(tokens[index + 1], ']')) return undefined
    const isList =
      before!.isSpaced ||
      !(isName(owner) || spells(owner, ']') || spells(owner, ')')) ||
      spells(owner, 'ARRAY')
    const known = isName(owner)
      ? this.#fields.filter((field) => field.name.toLowerCase() === owner.text.toLowerCase())
      : []
    if (known.length > 0)
      return isOwner && known.some(({ type }) => type.kind === 'struct') ? twin.duckName : undefined
    if (!isList)
      throw invalidStatement(
        `a struct's field ${quoteName(name)} has a twin in another letter case. Take it with a dot, or a map's key with map_extract_value`,
        token,
      )
    return undefined
  }
}

/** The names that DuckDB has to know by others, with those. */
export function twinsIn(fields: readonly Field[]): Map<string, string> {
  const duckNames = distinctNames(fields.map(({ name }) => name))
  return new Map(
    fields.flatMap(({ name }, index) => (name === duckNames[index] ? [] : [[name, duckNames[index]!]])),
  )
}

/** The type with its structs' members named as DuckDB knows them. */
export function withDuckNames(type: Type): Type {
  const children = childrenOf(type)
  const names = distinctNames(children.map(({ name }) => name))
  return withChildren(
    type,
    children.map((child, index) => ({ ...child, name: names[index]!, type: withDuckNames(child.type) })),
  )
}
