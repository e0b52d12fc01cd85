import type { FirnlakeError } from '@firnlake/model/errors'
import type { Field } from '@firnlake/model/schema/types'
import type { Evidence } from './infer.js'
import type { OnRead } from './input-file.js'

/** A file that has been looked over, and is ready to be written to a table. */
export interface Source {
  readonly name: string
  /** In bytes. */
  readonly size: number
  /** Its columns, as it spells them. */
  readonly columns: readonly string[]
  /** The types that a Parquet or Arrow file declares, or the evidence for those of a text file. */
  readonly shape: { readonly fields: readonly Field[] } | Evidence
  /** Its rows for a table of these fields, as arrays of objects or as Arrow batches. Raises at once if it is ambiguous. */
  rowsFor(fields: readonly Field[]): (onRead: OnRead) => AsyncIterable<RowChunk>
  /** A write's error about one of this file's rows, counted from 0, told in the file's own terms. */
  locate(error: FirnlakeError, row: number): Promise<FirnlakeError>
}

/** Some rows. */
export type RowChunk = readonly object[] | { readonly numRows: number }
