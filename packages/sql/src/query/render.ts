import { asBuffer } from '@firnlake/model/bytes'
import { show } from '@firnlake/model/errors'
import { exactIsoString } from '@firnlake/model/exact-date'
import { exactInstant } from '@firnlake/model/values/coerce'
import { invalidStatement, spells, spellToken, type Token } from '../syntax/tokens.js'
import { textConstant } from './duck-types.js'

/** A query as DuckDB is to see it. */
interface Rendered {
  readonly text: string
  /** The values of `$1`, `$2` and so on. */
  readonly values: string[]
  /** The index of the token that starts at each byte. */
  readonly tokenAt: ReadonlyMap<number, number>
}

/** Other text for some tokens, by the index of the first. */
export type Replacements = ReadonlyMap<number, { readonly count: number; readonly text: string }>

/**
 * Turns tokens into SQL text. A query that will run has its parameters `bound`. A query that is only planned has them
 * as `constant`s, so that the plan shows the filters they make. Both pass a value as text with a cast, so the types agree.
 */
export function render(
  tokens: readonly Token[],
  parameters: 'bound' | 'constant',
  replacements: Replacements = new Map(),
): Rendered {
  const values: string[] = []
  const place = (text: string): string =>
    parameters === 'bound' ? `$${values.push(text)}` : textConstant(text)
  const spelled = new Map<unknown, string>()
  const tokenAt = new Map<number, number>()
  let [text, bytes] = ['', 0]
  for (let index = 0; index < tokens.length; ) {
    const token = tokens[index]!
    const replacement = replacements.get(index)
    let piece = replacement ? ` ${replacement.text} ` : spellToken(token)
    if (token.kind === 'string' && token.text.includes('\0')) piece = ` ${textConstant(token.text)}`
    if (token.bound && !replacement) {
      const isWholeList =
        spells(tokens[index - 2], 'IN') && spells(tokens[index - 1], '(') && spells(tokens[index + 1], ')')
      const items = isWholeList ? itemsOf(token.bound.value) : undefined
      // GROUP BY must see the same parameter as SELECT, and not just the same value.
      if (!items && !spelled.has(token.bound))
        spelled.set(token.bound, spellValue(token.bound.value, place, token))
      const list = items?.map((item) => spellValue(item, place, token)).join(', ')
      piece = ` ${list === '' ? 'SELECT NULL WHERE false' : (list ?? spelled.get(token.bound))} `
    }
    tokenAt.set(bytes + Number(piece.startsWith(' ')), index)
    text += piece
    bytes += Buffer.byteLength(piece)
    index += replacement?.count ?? 1
  }
  return { text, values, tokenAt }
}

function itemsOf(value: unknown): unknown[] | undefined {
  return Array.isArray(value) || value instanceof Set ? [...value] : undefined
}

function spellValue(value: unknown, place: (text: string) => string, at: Token): string {
  const cast = (type: string, text = String(value)): string => `(CAST(${place(text)} AS ${type}))`
  const inner = (item: unknown): string => spellValue(item ?? null, place, at)
  if (value === null) return 'NULL'
  if (typeof value === 'string' && value.isWellFormed()) return place(value)
  if (typeof value === 'boolean') return cast('BOOLEAN')
  if (typeof value === 'bigint') return cast(BigInt.asIntN(64, value) === value ? 'BIGINT' : 'HUGEINT')
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return cast('DOUBLE')
  if (typeof value === 'number') return cast((value | 0) === value ? 'INTEGER' : 'BIGINT')
  if (value instanceof Date && !Number.isNaN(value.getTime())) {
    const { units, scale } = exactInstant(value)!
    if (scale === 9) return cast('TIMESTAMPTZ_NS', exactIsoString(value))
    return `(CAST(make_timestamp(${cast('BIGINT', String(units))}) AS TIMESTAMPTZ))`
  }
  if (value instanceof Uint8Array)
    return `from_hex(CAST(${place(asBuffer(value).toString('hex'))} AS VARCHAR))`
  if (value instanceof Map) return `map(${inner([...value.keys()])}, ${inner([...value.values()])})`
  const items = itemsOf(value)
  if (items) return `[${items.map(inner).join(', ')}]`
  const members =
    typeof value === 'object' && Object.getPrototypeOf(value) === Object.prototype
      ? Object.entries(value)
      : []
  if (members.length > 0)
    return `{${members.map(([name, member]) => `${textConstant(name)}: ${inner(member)}`).join(', ')}}`
  throw invalidStatement(`the parameter's value, ${show(value)}, is not one that SQL has`, at)
}
