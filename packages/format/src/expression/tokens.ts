import { FirnlakeError, show } from '../errors.js'
import { type Filter, SqlFragment } from './sql-template.js'

/** One lexical unit. `position` counts characters from 1, with each bound value as one. */
export type Token = { readonly position: number } & (
  | { readonly kind: 'word' | 'quoted' | 'string' | 'number' | 'symbol' | 'end'; readonly text: string }
  | { readonly kind: 'bound'; readonly text: '?'; readonly value: unknown }
)

const LEXEMES = [
  ['space', /\s+|--[^\n]*|\/\*[\s\S]*?\*\//y],
  ['number', /(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy],
  ['word', /[\p{L}_][\p{L}\p{N}\p{M}_$]*/uy],
  ['symbol', /<=|>=|<>|!=|==|\|\||[=<>(),.+*/%-]/y],
] as const

/** The error for SQL that does not parse. */
export function syntaxError(source: Filter, position: number, problem: string): FirnlakeError {
  return new FirnlakeError(
    'INVALID_FILTER',
    `Cannot parse the SQL ${show(String(source))} at character ${position}: ${problem}.`,
  )
}

/** Splits SQL into tokens, the last of which is `end`. */
export function tokenize(source: Filter): Token[] {
  const tokens: Token[] = []
  let start = 1

  const scanText = (text: string): void => {
    for (let index = 0; index < text.length; ) {
      const [token, length] = scanToken(text, index, (problem) => syntaxError(source, start + index, problem))
      if (token) tokens.push({ ...token, position: start + index })
      index += length
    }
    start += text.length
  }

  const scanFragment = ({ pieces, values }: SqlFragment): void => {
    for (const [index, piece] of pieces.entries()) {
      scanText(piece)
      if (index >= values.length) continue
      const value = values[index]
      if (value instanceof SqlFragment) scanFragment(value)
      else tokens.push({ kind: 'bound', text: '?', value, position: start++ })
    }
  }

  if (typeof source === 'string') scanText(source)
  else scanFragment(source)
  tokens.push({ kind: 'end', text: '', position: start })
  return tokens
}

type Lexeme = { readonly kind: Exclude<Token['kind'], 'bound'>; readonly text: string }

function scanToken(
  text: string,
  index: number,
  fail: (problem: string) => Error,
): [Lexeme | undefined, number] {
  const first = text[index]!
  if (first === "'" || first === '"' || first === '`') {
    let end = text.indexOf(first, index + 1)
    while (end >= 0 && text[end + 1] === first) end = text.indexOf(first, end + 2)
    if (end < 0) throw fail(`the ${first} is never closed. A value bound by the sql template needs no quotes`)
    const content = text.slice(index + 1, end).replaceAll(first + first, first)
    return [{ kind: first === "'" ? 'string' : 'quoted', text: content }, end + 1 - index]
  }
  for (const [kind, pattern] of LEXEMES) {
    pattern.lastIndex = index
    const match = pattern.exec(text)?.[0]
    if (match !== undefined) return [kind === 'space' ? undefined : { kind, text: match }, match.length]
  }
  const remedy = '&|'.includes(first)
    ? 'Use AND and OR'
    : 'Put text in single quotes, or bind it with the sql template'
  throw fail(`${show(String.fromCodePoint(text.codePointAt(index)!))} has no meaning here. ${remedy}`)
}
