import { messageOf, show } from '@firnlake/model/errors'
import { parse } from 'lossless-json'
import type { ReadText } from './decode.js'
import {
  type Cell,
  type Cells,
  countLineEnds,
  errorAt,
  MAX_RECORD_LENGTH,
  type TextFile,
  type TextRecord,
} from './records.js'

/** Python writes these bare, though JSON has no such numbers. Strings are matched only to be passed over. */
const BARE_SPECIALS = /"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)/g

/** Parses JSON, keeping each number as its digits. */
export function parseCell(text: string): Cell {
  const quote = (match: string, special?: string): string => (special ? `"${special}"` : match)
  return parse(/[:,[]\s*(NaN|-?Infinity)/.test(text) ? text.replace(BARE_SPECIALS, quote) : text) as Cell
}

/** Whether text starts like JSON, for a file whose extension does not say. */
export async function startsLikeJson(text: ReadText): Promise<boolean> {
  for await (const piece of text()) if (piece.trim() !== '') return /^\s*(\{\s*["}]|\[\s*[{[\]])/.test(piece)
  return false
}

/** Opens JSON Lines, an array of objects, or objects one after another. */
export function openJson(file: string, text: ReadText): TextFile {
  return {
    names: [],
    unnamed: [],
    async *records(onRead) {
      const splitter = new ObjectSplitter(file)
      for await (const piece of text(onRead)) yield splitter.push(piece)
      splitter.end()
    },
  }
}

/** Finds where each row starts and ends, so that the parser never has to hold more than one. */
class ObjectSplitter {
  readonly #file: string
  #line = 1
  #previous = ''
  #inArray = false
  /** The state of the row that is being read. */
  #row = { line: 0, text: '', depth: 0, inString: false, isEscaped: false }

  constructor(file: string) {
    this.#file = file
  }

  /** Takes more text, and gives the rows that it completes. */
  push(piece: string): TextRecord[] {
    const records: TextRecord[] = []
    const row = this.#row
    let start = 0
    for (let index = 0; index < piece.length; index++) {
      const character = piece[index]!
      const endsLine = character === '\r' || (character === '\n' && this.#previous !== '\r')
      if (endsLine) this.#line++
      this.#previous = character

      if (row.depth === 0) {
        if (character === '{') [start, row.line, row.text, row.depth] = [index, this.#line, '', 1]
        else this.#passBetweenRows(character, piece, index)
      } else if (row.inString) {
        if (endsLine) this.#parse(row.text + piece.slice(start, index + 1))
        row.inString = row.isEscaped || character !== '"'
        row.isEscaped = !row.isEscaped && character === '\\'
      } else if (character === '"') row.inString = true
      else if (character === '{') row.depth++
      else if (character === '}' && --row.depth === 0)
        records.push(this.#parse(row.text + piece.slice(start, index + 1)))
    }
    if (row.depth > 0) row.text += piece.slice(start)
    if (row.depth > 0 && row.text.length > MAX_RECORD_LENGTH)
      this.#fail(
        row.line,
        'this object does not end within 64 MiB. Close it, or give each row an object of its own',
      )
    return records
  }

  end(): void {
    if (this.#row.depth > 0) this.#parse(this.#row.text)
    if (this.#inArray)
      this.#fail(this.#line, 'the array is not closed, so the file may be cut short. Get a whole copy')
  }

  #passBetweenRows(character: string, piece: string, index: number): void {
    if (character === (this.#inArray ? ']' : '[')) this.#inArray = !this.#inArray
    else if (!/[\s,]/.test(character)) {
      const [found] = piece.slice(index, index + 20).split(/[\r\n]/)
      this.#fail(
        this.#line,
        `expected a row, as an object in { }, but got ${show(found)}. Remove it, or check --format`,
      )
    }
  }

  #parse(text: string): TextRecord {
    const { line } = this.#row
    try {
      return { line, cells: parseCell(text) as Cells }
    } catch (error) {
      const [, problem, position = 0] = /^(.*?)(?: at position (\d+))?$/s.exec(messageOf(error))!
      const before = text.slice(0, Number(position))
      const offset = before.length - Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r'))
      const lines = countLineEnds(before)
      const where = lines > 0 ? `line ${line + lines}, character ${offset}` : `its character ${offset}`
      return this.#fail(line, `this row is not valid JSON at ${where} (${problem}). Mend it`)
    }
  }

  #fail(line: number, problem: string): never {
    throw errorAt('CORRUPT_DATA_FILE', { file: this.#file, line }, problem)
  }
}
