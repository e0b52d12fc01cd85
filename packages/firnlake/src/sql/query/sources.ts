import { aboutTable, type Field, type Predicate } from '@firnlake/format'
import type { ScanPlan } from '@firnlake/planner'
import { explainPlan, type ScanExplanation } from '../../planned-file.js'
import { toSelector } from '../../scan-options.js'
import { formatOf, type Table } from '../../table.js'
import { type Context, findTable, tableNotFound } from '../context.js'
import { METADATA_TABLES } from '../metadata-tables.js'
import { versionOptions } from '../versions.js'
import type { Mention } from './mentions.js'
import { rowsSql, scanSql } from './table-scan.js'

/** What one mention of a table reads. */
export interface Source {
  readonly name: string
  readonly fields: readonly Field[]
  /** A query that gives at least the rows for which the predicate holds. */
  sql(predicate: Predicate): Promise<string>
  explain?(predicate: Predicate): Promise<ScanExplanation>
}

/** Finds what a query's mentions mean, with all the catalog's tables in one read view. */
export async function resolveSources(context: Context, mentions: readonly Mention[]): Promise<Source[]> {
  const found: { table: Table; metadata?: string }[] = []
  for (const { path } of mentions) {
    const [table, metadata] = [await findTable(context, path), path.at(-1)!.toLowerCase()]
    const owner =
      !table &&
      path.length > 1 &&
      METADATA_TABLES.has(metadata) &&
      (await findTable(context, path.slice(0, -1)))
    if (!table && !owner) throw await tableNotFound(context, path)
    found.push(owner ? { table: owner, metadata } : { table: table! })
  }
  const given = Object.values(context.tables)
  const names = [...new Set(found.flatMap(({ table }) => (given.includes(table) ? [] : table.name)))]
  const view = names.length > 0 ? await context.catalog.readView(names) : []

  const sources: Source[] = []
  for (const [index, { table: live, metadata }] of found.entries()) {
    const table = given.includes(live) ? live : view[names.indexOf(live.name)]!
    const at = await versionOptions(table, mentions[index]!.version)
    if (metadata) {
      const rows = await METADATA_TABLES.get(metadata)!(table, at)
      sources.push({
        name: `${table.name}.${metadata}`,
        fields: rows.fields,
        sql: () => rowsSql(context, rows),
      })
      continue
    }
    const version = await formatOf(table)!.resolve(toSelector(at))
    const plan = (predicate: Predicate): Promise<ScanPlan> =>
      version.plan(predicate, context.signal).catch((error) => Promise.reject(aboutTable(table.name, error)))
    sources.push({
      name: table.name,
      fields: version.schema.fields,
      sql: async (predicate) => scanSql(context, version, await plan(predicate), predicate),
      explain: async (predicate) => explainPlan(version, await plan(predicate)),
    })
  }
  return sources
}
