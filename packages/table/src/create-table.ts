import type { Properties } from '@firnlake/catalog/api/catalog'
import { detachInput } from '@firnlake/data/write/detach-input'
import { checkOptions, checkTextList } from '@firnlake/model/arguments/checks'
import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { requireNoForeignProperties } from '@firnlake/model/properties/foreign-properties'
import { isSamePlace, toLocation } from '@firnlake/model/storage/location'
import { copyValue } from '@firnlake/model/values/copy-value'
import { type CommitNote, checkNote, NOTE_OPTIONS, noteOf } from './adapter/commit-note.js'
import type { Format, TableAdapter } from './adapter/table-adapter.js'
import type { AnyRow, WriteData } from './arguments/row-types.js'
import { type SchemaInput, toSchema } from './arguments/schema-input.js'
import type { NewDeltaTable } from './delta/delta-tables.js'
import { givenLocation, withGivenLocations } from './storage/file-urls.js'
import { Table } from './table.js'

/** A table to create. Its `message` and `author` go to the commit of `data`. */
export interface CreateTableOptions<Schema extends SchemaInput = SchemaInput> extends CommitNote {
  /** The short form, an Arrow schema, or Iceberg schema JSON. */
  readonly schema: Schema
  /** Columns and transforms, such as `['day(ts)', 'bucket(16, id)']`. */
  readonly partitionBy?: readonly string[]
  /** The order of the rows in each file, such as `['country', 'ts desc']`. */
  readonly sortBy?: readonly string[]
  readonly properties?: Properties
  /** The table's folder. By default it gets a fresh one in the warehouse. */
  readonly location?: string
  /** If the name is taken, returns that table as it is. Safe when several processes race to create it. */
  readonly ifNotExists?: boolean
  /** If the name is taken, replaces that table's definition and rows in one commit. Its history stays, so `restore` undoes it. */
  readonly replace?: boolean
  /** Rows to start with. The table appears with all of them, or not at all. */
  readonly data?: WriteData<AnyRow>
  /** Default `iceberg`, or that of the table that is replaced. */
  readonly format?: Format
}

/** The options of `createTable`, checked, and copied so that the caller may change them. */
export interface TableRequest extends NewDeltaTable {
  readonly format: Format | undefined
}

/** Checks the options of `createTable`. */
export function tableRequest(options: CreateTableOptions): TableRequest {
  checkOptions('createTable', options, [
    'schema',
    'partitionBy',
    'sortBy',
    'properties',
    'location',
    'ifNotExists',
    'replace',
    'format',
    'data',
    ...NOTE_OPTIONS,
  ])
  checkNote(options)
  const note = noteOf(options)
  if (options.ifNotExists && options.replace)
    throw invalidArgument('createTable takes ifNotExists or replace, but not both.')
  const [partitionBy, sortBy] = [copyValue(options.partitionBy), copyValue(options.sortBy)]
  checkTextList('partitionBy', partitionBy, "['day(ts)']")
  checkTextList('sortBy', sortBy, "['ts desc']")
  if (options.format !== undefined) checkFormat(options.format)
  const data = detachInput(options.data) as WriteData<AnyRow> | undefined
  return {
    format: options.format,
    schema: toSchema(options.schema),
    partitionBy,
    sortBy,
    properties: withGivenLocations(copyValue(options.properties)),
    location: givenLocation(options.location),
    fill: data === undefined ? undefined : async (empty) => void (await new Table(empty).append(data, note)),
  }
}

/** Replaces the definition and rows of a table that is in a transaction. Its format and folder cannot change. */
export async function replaceTable(
  draft: TableAdapter,
  { format, location, fill, ...definition }: TableRequest,
): Promise<void> {
  const { name } = draft
  const refuse = (problem: string, remedy: string): never => {
    throw invalidArgument(
      `Cannot replace ${name}: ${problem}, and its history would not come along. Leave that out, or ${remedy}.`,
      { table: name },
    )
  }
  if (format !== undefined && format !== draft.format)
    refuse(`its format is ${draft.format} and not ${format}`, 'convert the table or drop it first')
  const { location: folder } = await draft.describe()
  if (location !== undefined && !isSamePlace(toLocation(location), folder))
    refuse(`its location is ${folder}`, 'drop the table first')
  requireNoForeignProperties(name, draft.format, definition.properties)
  await draft.replace(definition, async () => fill?.(draft))
}

/** Raises `UNSUPPORTED_FEATURE` for a format that there is not. */
export function checkFormat(format: unknown): void {
  if (format === 'iceberg' || format === 'delta') return
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `Tables of format ${show(format)} are not supported. Use 'iceberg' or 'delta'.`,
  )
}
