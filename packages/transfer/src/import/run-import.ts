import { parseTableName } from '@firnlake/catalog/api/names'
import { declaration } from '@firnlake/data/write/new-columns'
import { RejectedRow } from '@firnlake/data/write/row-errors'
import { checkText } from '@firnlake/model/arguments/checks'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode, ignoring, invalidArgument, show } from '@firnlake/model/errors'
import { listNames, withIdsAfter } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import { noteOf } from '@firnlake/table/adapter/commit-note'
import { describeSchema, type TableDescription } from '@firnlake/table/adapter/description'
import type { WriteResult } from '@firnlake/table/adapter/table-adapter'
import type { AnyRow, WriteData } from '@firnlake/table/arguments/row-types'
import { toSchema } from '@firnlake/table/arguments/schema-input'
import type { SqlSettings } from '@firnlake/table/arguments/sql-settings'
import { type Catalog, coreOf, sqlSettingsOf } from '@firnlake/table/catalog'
import { openStorage } from '@firnlake/table/storage/open-storage'
import { Scratch } from '@firnlake/table/storage/scratch'
import type { Table } from '@firnlake/table/table'
import { areBulky, bulkRows } from './bulk-rows.js'
import { type ImportPreview, type Rehearsed, rehearse, withStandIn } from './dry-run.js'
import { findFiles } from './files/find-files.js'
import { type ImportInput, type InputContext, type InputFile, openInput } from './files/input-file.js'
import { RowFeed } from './row-feed.js'
import { checkColumns } from './schema/check-columns.js'
import { fitFields } from './schema/fit.js'
import { findField } from './shared/columns.js'
import type { Note } from './shared/messages.js'
import { notesForUser } from './shared/messages.js'
import {
  checkImportOptions,
  type DryRunOptions,
  type ImportOptions,
  requireOptionsApply,
  WrongUsage,
} from './shared/options.js'
import { type FolderValues, valuesOfFolders, withFolderColumns } from './sources/folder-columns.js'
import { kindOf, openSources } from './sources/open-sources.js'
import type { Workplace } from './sources/source.js'
import { withUniqueKeys } from './unique-keys.js'

/** While there is no warehouse, files up to this size get a dry run, so that a bad value leaves no empty warehouse behind. */
const MAX_DRY_RUN_BYTES = 4 * 2 ** 20
const FILES_AT_ONCE = 8

type Data = WriteData<AnyRow>

/** The result of an import. */
export interface ImportResult extends Pick<WriteResult, 'committed' | 'snapshotId' | 'version'> {
  readonly table: Table
  /** Whether the import made the table. */
  readonly created: boolean
  /** How many rows the files held. */
  readonly rows: number
  /** What was assumed or left out, as sentences for the user. */
  readonly notes: readonly string[]
}

/** A catalog that may not exist yet. */
interface Destination {
  /** Gives `undefined` if there is none. `create` is true only once the files have been checked. */
  open(create: boolean): Promise<Catalog | undefined>
  /** The settings that it will have, for reading files while there is none. */
  readonly properties?: Readonly<Record<string, string>>
  readonly sql?: SqlSettings
}

/** An import whose files are open. */
interface Job extends Destination {
  readonly name: string
  readonly files: readonly InputFile[]
  readonly folders: readonly FolderValues[]
  readonly scratch: Scratch
  readonly notes: ReadonlySet<string>
}

/** `importFiles`, for a catalog that may not exist yet. */
export async function runImport(
  destination: Destination,
  name: string,
  inputs: readonly ImportInput[],
  options: DryRunOptions,
): Promise<ImportResult | ImportPreview> {
  checkText("The table's name", name)
  parseTableName(name)
  checkImportOptions(options)
  const isInput = (input: ImportInput): boolean =>
    typeof input === 'string' || Symbol.asyncIterator in Object(input)
  if (!Array.isArray(inputs) || inputs.length === 0 || !inputs.every(isInput))
    throw invalidArgument(`importFiles takes an array of paths or streams, but got ${show(inputs)}.`)

  const catalog = await destination.open(false)
  const storage = catalog ? coreOf(catalog)!.storage : openStorage({ properties: destination.properties })
  const settings = catalog ? sqlSettingsOf(catalog) : destination.sql
  const [scratch, notes] = [new Scratch(settings?.spillFolder), new Set<string>()]
  const note: Note = (text) => void notes.add(text)
  const context: InputContext = { ...options, storage, scratch, note }
  try {
    const all = await mapConcurrently(await findFiles(inputs, context), FILES_AT_ONCE, async (found) => ({
      ...found,
      ...(await openInput(found, context)),
    }))
    // Spark writes an empty file for a task without rows.
    const filled = all.filter(({ head }) => !/^\s{0,100}$/.test(String(head)))
    const files = filled.length > 0 ? filled : all
    const kept = new Set(files)
    for (const file of all) if (!kept.has(file)) note(`${file.name} is empty.`)
    requireOptionsApply(options, await mapConcurrently(files, FILES_AT_ONCE, (file) => kindOf(file, options)))
    const folders = options.folderColumns === false ? [] : valuesOfFolders(files, note)
    const job: Job = { ...destination, name, files, folders, scratch, notes }
    return await importOnce(job, options).catch((error) => {
      // Another process made the table meanwhile, and the files must now fit its columns.
      if (hasCode(error, 'TABLE_EXISTS')) return importOnce(job, options)
      throw error
    })
  } finally {
    scratch.remove()
  }
}

async function importOnce(job: Job, options: DryRunOptions): Promise<ImportResult | ImportPreview> {
  const { name, files, scratch } = job
  const notes = new Set(job.notes)
  const note: Note = (message) => void notes.add(message)
  const catalog = await job.open(false)
  const table = await catalog?.loadTable(name).catch(ignoring('TABLE_NOT_FOUND', 'NAMESPACE_NOT_FOUND'))
  const description = await table?.describe()
  if (description) requireSameDefinition(description, options)
  if (options.mode === 'upsert' && !options.key && !description?.schema['identifier-field-ids']?.length)
    throw new WrongUsage('An upsert matches rows by a key. Name its columns with --key.')
  const existing = description ? toSchema(description.schema).fields : []

  const place: Workplace = {
    catalog,
    settings: job.sql,
    scratch,
    signal: options.signal,
    note,
    units: new Map(),
  }
  const opened = await openSources(files, job.folders, existing, place, options)
  const { sources, fields: ofFolders } = withFolderColumns(opened, job.folders, existing, options, note)
  const types = Object.fromEntries(
    Object.entries(options.types ?? {}).filter(([column]) => !findField(ofFolders, column)),
  )
  const fitting = {
    ...options,
    types,
    tableFormat: table?.format ?? options.tableFormat,
    properties: description ? { 'format-version': String(description.formatVersion) } : options.properties,
    note,
  }
  const fitted = [...(await fitFields(opened, existing, fitting)), ...ofFolders]
  const fields = withIdsAfter(0, fitted)
  const added = fields.filter((_, index) => fitted[index] !== existing[index])
  for (const source of sources) checkColumns(source, fields, fitting)
  const key = options.key?.map((column) => keyName(fields, column))
  const { tableFormat: format, partitionBy, properties, signal } = options
  const definition = { schema: describeSchema({ schemaId: 0, fields }), format, partitionBy, properties }
  const writing = { ...options, key, mergeSchema: table !== undefined && added.length > 0 }

  type Fed = Pick<ImportResult, 'created' | 'rows' | 'notes'>
  const outcome = (rows: number): Fed => ({ created: !table, rows, notes: notesForUser(notes, files) })

  /** Hands the rows to a write, whose error about a row then gets the file and line. */
  async function feeding<Result>(
    write: (data: Data) => Promise<Result>,
    feed = new RowFeed(sources, fields, options),
  ): Promise<Result & Fed> {
    async function* rows(): AsyncGenerator<unknown> {
      if (writing.mergeSchema) yield declaration(added)
      yield* key && !table ? withUniqueKeys(feed, fields, key, name) : feed
    }
    const result = await write(rows() as Data).catch(async (error) => {
      throw error instanceof FirnlakeError ? await feed.locate(error) : error
    })
    return { ...result, ...outcome(feed.rowCount) }
  }
  async function writingAll<Result>(write: (data: Data) => Promise<Result>): Promise<Result & Fed> {
    const feed = new RowFeed(sources, fields, options)
    if (options.mode === 'upsert' || writing.mergeSchema || !areBulky(sources, fields))
      return feeding(write, feed)
    const data: unknown = bulkRows(sources, place, options, (rows) => {
      feed.rowCount = rows
    })
    const result = await write(data as Data).catch(async (error) => {
      // DuckDB does not say which row broke a rule of the table, but a dry run does.
      if (error instanceof RejectedRow) await feeding(tryOut)
      throw error
    })
    return { ...result, ...outcome(feed.rowCount) }
  }
  const tryOut = (data: unknown): Promise<Rehearsed> =>
    table
      ? rehearse(table, data, writing)
      : withStandIn(scratch, name, definition, (standIn) =>
          rehearse(standIn, data, { signal, mergeSchema: false }),
        )

  if (options.dryRun) return feeding(tryOut)
  if (table) return writingAll((data) => writeTo(table, data, writing))
  if (!catalog) {
    const isSmall = sources.reduce((sum, { size }) => sum + size, 0) <= MAX_DRY_RUN_BYTES
    await feeding(tryOut, new RowFeed(isSmall ? sources : [], fields, { signal }))
  }
  const result = await writingAll(async (data) => {
    const table: Table = await (await job.open(true))!.createTable(name, {
      ...definition,
      ...noteOf(options),
      data,
    })
    // The first commit is the import. Any later one was made by another writer.
    const { snapshotId = null, version } = (await table.history())[0] ?? {}
    return { table, snapshotId, version }
  })
  return { ...result, committed: result.rows > 0 }
}

async function writeTo(
  table: Table,
  data: Data,
  {
    mode = 'append',
    key,
    signal,
    mergeSchema,
    message,
    author,
  }: ImportOptions & { readonly mergeSchema: boolean },
): Promise<Omit<ImportResult, 'created' | 'rows' | 'notes'>> {
  const { committed, snapshotId, version } = await (mode === 'upsert'
    ? table.upsert(data, { on: key, mergeSchema, signal, message, author })
    : table[mode](data, { mergeSchema, signal, message, author }))
  return { table, committed, snapshotId, version }
}

function keyName(fields: readonly Field[], column: string): string {
  const field = findField(fields, column)
  if (field) return field.name
  throw new FirnlakeError(
    'UNKNOWN_COLUMN',
    `The key ${show(column)} is no column. Use one of ${listNames(fields)}.`,
    { column },
  )
}

function requireSameDefinition(
  { name, format, partitionBy: existing }: TableDescription,
  { tableFormat, partitionBy, properties }: ImportOptions,
): void {
  if (properties) throw invalidArgument(`Table ${name} exists already. Leave out --property.`)
  if (tableFormat && tableFormat !== format)
    throw invalidArgument(`Table ${name} exists already, in the format ${format}. Leave out --table-format.`)
  const spelling = (terms: readonly string[]): string => terms.join().replace(/\s/g, '').toLowerCase()
  if (!partitionBy || spelling(partitionBy) === spelling(existing)) return
  const actual = existing.length > 0 ? `partitioned by ${existing.join(', ')}` : 'not partitioned'
  throw invalidArgument(`Table ${name} exists already, and is ${actual}. Leave out --partition-by.`)
}
