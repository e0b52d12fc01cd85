import { aboutTable, invalidArgument } from '@firnlake/model/errors'
import type { Predicate } from '@firnlake/model/expression/predicate'
import type { Field } from '@firnlake/model/schema/types'
import type { FileTask, ScanPlan } from '@firnlake/planner/scan/plan-scan'
import type { TableVersion } from '@firnlake/table/adapter/table-adapter'
import { explainPlan, type ScanExplanation } from '@firnlake/table/scan/planned-file'
import { toSelector } from '@firnlake/table/scan/scan-options'
import { readAlone } from '@firnlake/table/several-tables'
import { adapterOf, Table } from '@firnlake/table/table'
import { withDuckDb } from '../duckdb/connections.js'
import { type Context, requireTable } from '../execution/context.js'
import { tablePathIn } from '../execution/path-tables.js'
import { type NamedTable, pathOfText, resolveName } from '../execution/table-names.js'
import { chosenVersion } from '../execution/versions.js'
import { METADATA_TABLES } from '../metadata/metadata-tables.js'
import type { Token } from '../syntax/tokens.js'
import { parseWithViews } from './expand-views.js'
import type { Mention } from './mentions.js'
import type { TableUse } from './pushdown.js'
import { changesSource } from './table-changes.js'
import { diffSource } from './table-diff.js'
import { scanSql } from './table-scan.js'
import { usedColumnsSql } from './used-columns.js'

/** What one mention of a table reads. */
export interface Source {
  readonly name: string
  readonly fields: readonly Field[]
  /** Set if the rows are just those of one version of a table. */
  readonly version?: TableVersion
  /** DuckDB's types for the fields, where some may be one that no table has, such as an interval. */
  readonly duckTypes?: readonly string[]
  /** SQL that gives at least the rows that the query can use. It reads the first files, until they add up to `maxBytes`. */
  sql(use: TableUse, maxBytes: number): Promise<{ readonly text: string; readonly isWhole: boolean }>
  explain?(predicate: Predicate): Promise<ScanExplanation>
}

function resolveMention(context: Context, { path, changes }: Mention): Promise<NamedTable> {
  return resolveName(context, changes ? pathOfText(changes.table) : path)
}

function catalogNames({ tables }: Context, found: readonly NamedTable[]): string[] {
  const given = Object.values(tables)
  return [...new Set(found.flatMap(({ table }) => (given.includes(table) ? [] : table.name)))]
}

/** The names of the tables that some queries read, other than those that the caller has given. */
export async function tablesRead(
  context: Context,
  queries: readonly (readonly Token[])[],
): Promise<string[]> {
  const found: NamedTable[] = []
  for (const tokens of queries) {
    const { mentions } = await withDuckDb('planner', context, (connection) =>
      parseWithViews(context, connection, tokens),
    )
    for (const mention of mentions) found.push(await resolveMention(context, mention))
  }
  return catalogNames(context, found)
}

/** A read view of the named tables. It fixes the catalog's at one instant, and those named by a path just after. */
export async function viewOf(context: Context, names: readonly string[]): Promise<Map<string, Table>> {
  const named = names.filter((name) => !tablePathIn(name))
  const tables = named.length > 0 ? await context.catalog.readView(named) : []
  const view = new Map(tables.map((table, index) => [named[index]!, table]))
  for (const name of names.filter(tablePathIn))
    view.set(name, new Table(await readAlone(adapterOf(await requireTable(context, pathOfText(name)))!)))
  return view
}

/** Finds what a query's mentions mean, with all the catalog's tables in one read view. */
export async function resolveSources(context: Context, mentions: readonly Mention[]): Promise<Source[]> {
  const found: NamedTable[] = []
  for (const mention of mentions) found.push(await resolveMention(context, mention))
  const given = Object.values(context.tables)
  const view = context.view ?? (await viewOf(context, catalogNames(context, found)))

  const sources: Source[] = []
  for (const [index, { table: live, suffix }] of found.entries()) {
    const table = given.includes(live) ? live : view.get(live.name)!
    const { version: clause, changes } = mentions[index]!
    const at = await chosenVersion(table, suffix, clause)
    if (changes) {
      if (clause || (suffix && suffix.kind !== 'branch'))
        throw invalidArgument(
          `${changes.name} takes a table or a branch, and its other arguments choose the versions.`,
        )
      const source = changes.name === 'table_diff' ? diffSource : changesSource
      sources.push(await source(context, table, at.ref, changes))
      continue
    }
    if (suffix?.kind === 'metadata') {
      const { fields, rows } = await METADATA_TABLES.get(suffix.value)!({
        table,
        name: suffix.value,
        at,
        signal: context.signal,
      })
      sources.push({
        name: `${table.name}.${suffix.value}`,
        fields,
        sql: async (use) => ({ text: await usedColumnsSql(context, fields, use, rows), isWhole: true }),
      })
      continue
    }
    const version = await adapterOf(table)!.resolve(toSelector(at))
    const plan = (predicate: Predicate): Promise<ScanPlan> =>
      version.plan(predicate, context.signal).catch((error) => Promise.reject(aboutTable(table.name, error)))
    sources.push({
      name: table.name,
      fields: version.schema.fields,
      version,
      async sql(use, maxBytes) {
        const { tasks } = await plan(use.predicate)
        const first = firstFiles(tasks, maxBytes)
        return { text: await scanSql(context, version, first, use), isWhole: first.length === tasks.length }
      },
      explain: async (predicate) => explainPlan(version, await plan(predicate)),
    })
  }
  return sources
}

function firstFiles(tasks: readonly FileTask[], maxBytes: number): readonly FileTask[] {
  let [count, bytes] = [0, 0]
  while (count < tasks.length && bytes < maxBytes) bytes += tasks[count++]!.file.sizeInBytes
  return tasks.slice(0, count)
}
