import { ParquetFile } from '@firnlake/data/parquet/parquet-file'
import { portabilityProblem } from '@firnlake/data/parquet/portability'
import { shiftedColumn } from '@firnlake/data/read/calendar-check'
import type { ColumnMatching } from '@firnlake/data/read/file-request'
import { type FoundColumn, findStoredColumns } from '@firnlake/data/read/stored-columns'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, show, throwIfAborted } from '@firnlake/model/errors'
import { MAX_FIELD_ID } from '@firnlake/model/schema/metadata-columns'
import { type Field, type Type, typeName } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { Format } from '../adapter/table-adapter.js'

/** One way in which some file stores a column. */
export interface StoredColumn extends FoundColumn {
  /** One of the files that store the column this way. */
  readonly path: string
  /** Whether any of that file's columns has a field id. */
  readonly fileHasIds: boolean
}

/** Raises the error for something that the other format cannot express. */
export type RefuseConversion = (problem: string) => never

/** The refusal for one conversion. */
export function conversionRefuser(table: string, to: Format): RefuseConversion {
  return (problem) => {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Cannot convert ${table} to ${to === 'delta' ? 'Delta Lake' : 'Iceberg'}: ${problem}.`,
      { table },
    )
  }
}

/** The remedy for files that the other format would misread. */
export const REWRITE_FIRST = 'Rewrite the files first, as optimize({ sortBy }) does'

/** Every distinct way in which the files store their columns. Only their footers say that for certain. */
export async function surveyFiles(
  storage: Storage,
  tasks: readonly FileTask[],
  table: ColumnMatching & { readonly fields: readonly Field[] },
  to: Format,
  refuse: RefuseConversion,
  signal: AbortSignal | undefined,
): Promise<StoredColumn[]> {
  const stored = new Map<string, StoredColumn>()
  await mapConcurrently(tasks, 8, async ({ file: { path } }) => {
    throwIfAborted(signal)
    const file = await ParquetFile.open(storage, path)
    const shifted = await shiftedColumn(file, signal)
    if (shifted !== undefined)
      refuse(
        `column ${show(shifted)} of ${path} is in Spark's legacy calendar, which the two formats read differently. ${REWRITE_FIRST}`,
      )
    const columns = await findStoredColumns(file, table)
    const topLevel = columns.filter(({ parent }) => !parent)
    for (const [index, node] of file.columns.entries()) {
      const { field } = topLevel[index]!
      const problem = field && portabilityProblem(file.footer, node, to)
      if (problem)
        refuse(
          `column ${show(field.name)} of ${path} ${problem}, which Spark would not read correctly. ${REWRITE_FIRST}`,
        )
    }
    const fileHasIds = columns.some(({ fieldId }) => fieldId !== undefined)
    for (const column of columns) {
      const { name, fieldId, type, field, parent } = column
      const spelled = type.kind === 'decimal' ? typeName(type) : type.kind
      const key = JSON.stringify([parent?.id, field?.id, name, fieldId, fileHasIds, spelled])
      stored.set(key, { ...column, path, fileHasIds })
    }
  })
  return [...stored.values()]
}

/** Whether a column is a list's element, or a map's key or value. Those are found by position. */
export function isPart({ parent }: StoredColumn): boolean {
  return parent !== undefined && parent.type.kind !== 'struct'
}

/** The highest field id that the files give a column of the table, dropped columns included. */
export function highestFieldId(stored: readonly StoredColumn[]): number {
  return stored.reduce((most, { fieldId = 0 }) => Math.max(most, fieldId < MAX_FIELD_ID ? fieldId : 0), 0)
}

/** Whether both are timestamps. Files differ on units and zones, and readers of both formats go by the table. */
export function isTimestampOf(stored: Type, wanted: Type): boolean {
  return [stored, wanted].every(({ kind }) => kind.startsWith('timestamp'))
}
