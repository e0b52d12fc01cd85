import { isFile } from '@firnlake/catalog/folders/find-metadata'
import { holdsTable } from '@firnlake/catalog/folders/table-folders'
import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { folderValues } from '@firnlake/model/partition/partition-path'
import { findColumn } from '@firnlake/model/schema/columns'
import { canonicalLocation, joinLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { capability } from '@firnlake/table/adapter/capabilities'
import type { Rows } from '@firnlake/table/scan/sql-result'
import { adapterOf } from '@firnlake/table/table'
import type { Context } from '../execution/context.js'
import { allowedLocation } from '../execution/path-tables.js'
import { resultRow } from '../execution/results.js'
import { pathOfText } from '../execution/table-names.js'
import type { Target } from '../execution/targets.js'
import { invalidStatement } from '../syntax/tokens.js'
import { type Arguments, mapArgument } from './procedure.js'

/** A file of the source, and the values of the folders such as `country=NO` that lead to it. */
interface SourceFile {
  readonly location: string
  readonly partition: ReadonlyMap<string, string | null>
}

/** `add_files`: takes in a Parquet file, or those of a folder with Hive's layout. */
export async function addFiles({ table, branch }: Target, given: Arguments, context: Context): Promise<Rows> {
  const adapter = adapterOf(table)!
  capability(adapter, 'manifests', 'add_files', 'INSERT the rows of read_parquet(…) instead')
  const source = await allowedLocation(context, sourcePath(given.source_table))
  const files = await sourceFiles(adapter.operations.storage, source)

  const filter = [...mapArgument('partition_filter', given.partition_filter)]
  const keys = new Set(files.flatMap(({ partition }) => [...partition.keys()]))
  for (const [key] of filter)
    if (!keys.has(key))
      throw invalidArgument(
        `partition_filter has ${show(key)}, but ${source} has no folder named ${key}=<value>.`,
      )
  const chosen = files.filter(({ partition }) =>
    filter.every(([key, value]) => partition.get(key) === (value == null ? null : String(value))),
  )
  if (chosen.length === 0)
    throw invalidArgument(
      `No partition of ${source} matches partition_filter. Spell each value as its folder does.`,
    )

  // As in Spark, the data set starts at the source, so `run=7` in its own path need not be a column.
  const { schema } = await adapter.resolve({})
  const ignoreFolders = [...folderValues(`${source}/`).keys()].filter(
    (key) => !keys.has(key) && !findColumn(schema, [key]),
  )
  const { summary } = await table.addFiles(
    chosen.map(({ location }) => location),
    {
      branch,
      ignoreFolders,
      allowDuplicates: given.check_duplicate_files === false,
      signal: context.signal,
      ...context.note,
    },
  )
  return resultRow({
    added_files_count: ['long', Number(summary['added-data-files'] ?? 0)],
    changed_partition_count: ['long', Number(summary['changed-partition-count'] ?? 0)],
  })
}

function sourcePath(text: string): string {
  const [format, path, ...more] = pathOfText(text)
  if (format?.toLowerCase() === 'parquet' && path !== undefined && more.length === 0) return path
  throw invalidStatement(
    "add_files takes Parquet files by their path, as in source_table => 'parquet.`/data/events`'",
  )
}

/** The file at a location, or those in the folder there. As in Spark, names such as `_SUCCESS` and `.part.crc` are left out. */
async function sourceFiles(storage: Storage, source: string): Promise<SourceFile[]> {
  const found = await storage.walk(source)
  if (found.length === 0 && (await isFile(storage, source)))
    return [{ location: source, partition: new Map() }]
  if (await holdsTable(storage, source, joinLocation(source, 'metadata')))
    throw invalidArgument(
      `${source} holds a table, whose files may have rows that it has deleted. Register it, or INSERT its rows.`,
      { file: source },
    )
  const files = found.flatMap(({ location }): SourceFile[] => {
    const parts = canonicalLocation(location)
      .slice(canonicalLocation(source).length + 1)
      .split('/')
    if (parts.some((part) => /^\.|^_[^=]*$|_\$folder\$$|^$/.test(part))) return []
    const stray = parts.slice(0, -1).find((folder) => !folder.includes('='))
    if (stray !== undefined)
      throw invalidArgument(
        `In ${source}, the folder ${show(stray)} is not named as a partition is. Add it by itself, or move it away.`,
        { file: location },
      )
    return [{ location, partition: folderValues(parts.join('/')) }]
  })
  if (files.length > 0) return files.sort((a, b) => (a.location < b.location ? -1 : 1))
  throw new FirnlakeError(
    'FILE_NOT_FOUND',
    `There is no file to add at ${source}. Links in a folder are not followed.`,
    { file: source },
  )
}
