import { FirnlakeError, show } from '../errors.js'
import { type Filter, SqlFragment } from './sql-template.js'
import type { Comparison, SqlNode } from './syntax.js'
import { syntaxError, type Token, tokenize } from './tokens.js'

const MAX_DEPTH = 200
const COMPARISONS: ReadonlyMap<string, Comparison> = new Map([
  ...(['=', '!=', '<', '<=', '>', '>='] as const).map((op) => [op, op] as const),
  ['==', '='],
  ['<>', '!='],
])
const CONSTANTS: ReadonlyMap<string, boolean | null> = new Map([
  ['TRUE', true],
  ['FALSE', false],
  ['NULL', null],
])
const TYPED_LITERALS = new Set(['DATE', 'TIME', 'TIMESTAMP', 'TIMESTAMPTZ', 'UUID'])
const RESERVED = new Set(['AND', 'OR', 'NOT', 'IN', 'IS', 'LIKE', 'BETWEEN'])

/** Whether a name has to be quoted to be read as a column. */
export function needsQuotes(name: string): boolean {
  return !/^[a-z_]\w*$/i.test(name) || RESERVED.has(name.toUpperCase()) || CONSTANTS.has(name.toUpperCase())
}

/** Parses one SQL expression, or raises `INVALID_FILTER`. */
export function parseSql(source: Filter): SqlNode {
  if (typeof source !== 'string' && !(source instanceof SqlFragment)) {
    throw new FirnlakeError(
      'INVALID_FILTER',
      `A filter is SQL text or a sql template, but got ${show(source)}.`,
    )
  }
  return new Parser(source).parse()
}

/** Recursive descent, with one method for each level of precedence, loosest first. */
class Parser {
  readonly #source: Filter
  readonly #tokens: readonly Token[]
  #index = 0
  #depth = 0

  constructor(source: Filter) {
    this.#source = source
    this.#tokens = tokenize(source)
  }

  parse(): SqlNode {
    const node = this.#or()
    return this.#next.kind === 'end' ? node : this.#fail('AND, OR or the end')
  }

  #or(): SqlNode {
    return this.#chain('or', () => this.#chain('and', () => this.#not()))
  }

  #chain(kind: 'and' | 'or', operand: () => SqlNode): SqlNode {
    const operands = [operand()]
    while (this.#accept(kind.toUpperCase())) operands.push(operand())
    return operands.length === 1 ? operands[0]! : { kind, operands }
  }

  #not(): SqlNode {
    if (++this.#depth > MAX_DEPTH) {
      throw syntaxError(this.#source, this.#next.position, `it nests more than ${MAX_DEPTH} deep. Flatten it`)
    }
    const node: SqlNode = this.#accept('NOT') ? { kind: 'not', operand: this.#not() } : this.#test()
    this.#depth--
    return node
  }

  #test(): SqlNode {
    const operand = this.#primary()
    const op = this.#next.kind === 'symbol' ? COMPARISONS.get(this.#next.text) : undefined
    if (op) {
      this.#index++
      return { kind: 'compare', op, left: operand, right: this.#primary() }
    }
    const isTest = this.#accept('IS')
    const negated = this.#accept('NOT')
    const node = isTest ? this.#isTest(operand) : this.#keywordTest(operand)
    if (node) return negated ? { kind: 'not', operand: node } : node
    return negated ? this.#fail('IN, LIKE or BETWEEN') : operand
  }

  #isTest(operand: SqlNode): SqlNode {
    for (const [word, what] of CONSTANTS) if (this.#accept(word)) return { kind: 'is', operand, what }
    if (this.#accept('NAN')) return { kind: 'call', name: 'isnan', args: [operand] }
    return this.#fail('NULL, TRUE, FALSE or NAN')
  }

  #keywordTest(operand: SqlNode): SqlNode | undefined {
    if (this.#accept('IN')) {
      const items = this.#next.kind === 'bound' ? [this.#primary()] : this.#list()
      return { kind: 'in', operand, items: items.flatMap(spreadCollection) }
    }
    if (this.#accept('LIKE')) {
      const pattern = this.#primary()
      return { kind: 'like', operand, pattern, escape: this.#accept('ESCAPE') ? this.#primary() : undefined }
    }
    if (!this.#accept('BETWEEN')) return undefined
    const low: SqlNode = { kind: 'compare', op: '>=', left: operand, right: this.#primary() }
    this.#expect('AND')
    return {
      kind: 'and',
      operands: [low, { kind: 'compare', op: '<=', left: operand, right: this.#primary() }],
    }
  }

  #list(): SqlNode[] {
    this.#expect('(')
    const items = [this.#or()]
    while (this.#accept(',')) items.push(this.#or())
    this.#expect(')')
    return items
  }

  #primary(): SqlNode {
    if (this.#accept('(')) {
      const inner = this.#or()
      this.#expect(')')
      return inner
    }
    const sign = this.#accept('-') ? '-' : this.#accept('+') ? '+' : ''
    const token = this.#next
    if (sign && token.kind !== 'number') this.#fail('a number')
    const isReserved = token.kind === 'word' && RESERVED.has(token.text.toUpperCase())
    if (token.kind === 'symbol' || token.kind === 'end' || isReserved) this.#fail('a column or a value')
    this.#index++
    if (token.kind === 'number') return { kind: 'number', text: sign + token.text }
    if (token.kind === 'string') return { kind: 'value', value: token.text }
    if (token.kind === 'bound') return { kind: 'value', value: token.value }
    return (token.kind === 'word' && this.#afterWord(token.text.toUpperCase())) || this.#column(token.text)
  }

  #afterWord(word: string): SqlNode | undefined {
    const next = this.#next
    if (CONSTANTS.has(word)) return { kind: 'value', value: CONSTANTS.get(word) }
    if (next.kind === 'symbol' && next.text === '(') {
      return { kind: 'call', name: word.toLowerCase(), args: this.#list() }
    }
    // Text takes its type from the column that it is compared with, so the keyword adds nothing.
    if (TYPED_LITERALS.has(word) && (next.kind === 'string' || next.kind === 'bound')) return this.#primary()
    if (word !== 'X' || next.kind !== 'string') return undefined
    if (next.text.length % 2 !== 0 || /[^0-9a-f]/i.test(next.text)) this.#fail('pairs of hexadecimal digits')
    this.#index++
    return { kind: 'value', value: Buffer.from(next.text, 'hex') }
  }

  #column(first: string): SqlNode {
    const path = [first]
    while (this.#accept('.')) {
      if (this.#next.kind !== 'word' && this.#next.kind !== 'quoted') this.#fail("a field's name")
      path.push(this.#tokens[this.#index++]!.text)
    }
    return { kind: 'column', path }
  }

  get #next(): Token {
    return this.#tokens[this.#index]!
  }

  #accept(text: string): boolean {
    const { kind, text: found } = this.#next
    const matches = (kind === 'word' || kind === 'symbol') && found.toUpperCase() === text
    if (matches) this.#index++
    return matches
  }

  #expect(text: string): void {
    if (!this.#accept(text)) this.#fail(show(text))
  }

  #fail(expected: string): never {
    const { kind, text, position } = this.#next
    const found = kind === 'end' ? 'the end' : show(text)
    throw syntaxError(this.#source, position, `expected ${expected}, but found ${found}`)
  }
}

function spreadCollection(item: SqlNode): SqlNode[] {
  if (item.kind !== 'value' || !(Array.isArray(item.value) || item.value instanceof Set)) return [item]
  return Array.from(item.value as Iterable<unknown>, (value) => ({ kind: 'value', value }))
}
