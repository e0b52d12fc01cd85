import { type ErrorCode, FirnlakeError, show } from '@firnlake/model/errors'
import { LosslessNumber } from 'lossless-json'
import type { OnRead } from './input-file.js'

/** A value as a text file has it, before it has a type. CSV has only text and nulls. */
export type Cell = null | string | boolean | LosslessNumber | readonly Cell[] | Cells

/** Cells by name. */
export interface Cells {
  readonly [name: string]: Cell
}

/** One row of a text file, and the line that it starts on. */
export interface TextRecord {
  readonly line: number
  readonly cells: Cells
}

/** A file of CSV or JSON whose layout is known. */
export interface TextFile {
  /** Only CSV has one. */
  readonly delimiter?: string
  /** The columns that a header announces. */
  readonly names: readonly string[]
  /** Those of them whose names are made up, because the header has none. */
  readonly unnamed: readonly string[]
  /** Reads the file from its start, in chunks. */
  records(onRead?: OnRead): AsyncIterable<readonly TextRecord[]>
}

/** Tells the user of something that was assumed or left out. */
export type Note = (message: string) => void

/** The most that one row may hold. Without a limit, a quote that is never closed would fill the memory. */
export const MAX_RECORD_LENGTH = 64 * 2 ** 20

/** Whether a cell is a JSON object. */
export function isCells(cell: Cell): cell is Cells {
  return (
    typeof cell === 'object' && cell !== null && !Array.isArray(cell) && !(cell instanceof LosslessNumber)
  )
}

/** How many lines end in some text. */
export function countLineEnds(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0
}

/** The error for something at one place in a file. `problem` starts in lower case and ends with the remedy. */
export function errorAt(
  code: ErrorCode,
  place: { readonly file: string; readonly line?: number; readonly column?: string },
  problem: string,
): FirnlakeError {
  const { file, line, column } = place
  const where = [file, line !== undefined && `line ${line}`, column !== undefined && `column ${show(column)}`]
  return new FirnlakeError(code, `${where.filter(Boolean).join(', ')}: ${problem}.`, place)
}
