import type { Predicate } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { NameMapping } from '@firnlake/model/schema/name-mapping'
import type { Field } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Batch } from '../arrow/column.js'
import { damagedFile } from '../parquet/parquet-file.js'

/** How a file's columns are matched to a table's fields. */
export interface ColumnMatching {
  /** For columns without a field id. */
  readonly nameMapping?: NameMapping
  /** Whether only the mapping counts, in any letter case, whatever ids the file has. */
  readonly matchesByName?: boolean
  /** Whether a file in Spark's legacy calendar is converted from it. Iceberg's readers take values as they are stored. */
  readonly rebasesCalendar?: boolean
}

/** What to read of one file of rows or deletes. */
export interface FileRequest extends ColumnMatching {
  readonly storage: Storage
  readonly file: Pick<ContentFile, 'path' | 'format' | 'partition' | 'recordCount' | 'keyMetadata'>
  readonly partitioning?: Partitioning
  readonly fields: readonly Field[]
  /** Lets whole row groups be skipped. The rows that come back have not been filtered. */
  readonly predicate: Predicate
  /** The only rows that will be wanted, ascending. Like the predicate, they let row groups be skipped. */
  readonly positions?: Int32Array
  /** No more than this many rows from the start will be wanted. */
  readonly limit?: number
}

/** Rows of a file, and how far into the file they start. */
export interface PositionedBatch {
  readonly batch: Batch
  readonly position: number
}

/** A file with other rows than its table recorded is not the file that was committed. */
export function requireRecordCount({ path, recordCount }: FileRequest['file'], found: number): void {
  if (found !== recordCount)
    throw damagedFile(path, `it has ${found} rows, where the table recorded ${recordCount}`)
}
