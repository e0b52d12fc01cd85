import type { FirnlakeError } from '@firnlake/model/errors'
import type { Field } from '@firnlake/model/schema/types'
import type { Caller } from '@firnlake/sql/duckdb/connections'
import type { Scratch } from '@firnlake/table/storage/scratch'
import type { OnRead } from '../files/input-file.js'
import type { Note } from '../shared/messages.js'
import type { Units } from '../survey/assumptions.js'
import type { Evidence } from '../survey/infer.js'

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
  /** For a file that DuckDB reads, the queries for its rows, with a column for each field. `defaults` has SQL for those that it lacks. */
  readonly queriesFor?: (fields: readonly Field[], defaults: ReadonlyMap<Field, string>) => Queries
  /** Rewords a write's error about a row of this file, counted from 0, so that it names the file and line. */
  locate(error: FirnlakeError, row: number): Promise<FirnlakeError>
}

/** Queries whose rows, one after another, are those of a file. */
interface Queries {
  readonly texts: readonly string[]
  /** Gives an error of theirs its file and line. */
  explain(error: unknown): unknown
}

/** Where files are worked on. */
export interface Workplace extends Caller {
  readonly scratch: Scratch
  readonly note: Note
  readonly units: Units
}

/** Some rows, as objects or as an Arrow batch. */
export type RowChunk = readonly object[] | { readonly numRows: number }
