import type { FirnlakeError } from '@firnlake/model/errors'
import type { Field } from '@firnlake/model/schema/types'
import type { Evidence } from './infer.js'
import type { OnRead } from './input-file.js'

/** A file whose columns are known, and whose rows are ready to be written to a table. */
export interface Source {
  readonly name: string
  /** In bytes. */
  readonly size: number
  /** The names of the columns, as the file spells them. */
  readonly columns: readonly string[]
  /** The types that a Parquet or Arrow file declares, or the evidence for those of a text file. */
  readonly shape: { readonly fields: readonly Field[] } | Evidence
  /** A reader of the rows, converted for these fields. Raises at once if a number or date could be read in two ways. */
  rowsFor(fields: readonly Field[]): (onRead: OnRead) => AsyncIterable<RowChunk>
  /** Rewords a write's error about a row of this file, counted from 0, so that it names the file and line. */
  locate(error: FirnlakeError, row: number): Promise<FirnlakeError>
}

/** Some rows, as objects or as an Arrow batch. */
export type RowChunk = readonly object[] | { readonly numRows: number }
