import { invalidArgument, show } from '@firnlake/model/errors'
import type { OptimizeOptions } from '@firnlake/table/maintenance/optimize'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import type { Context } from '../execution/context.js'
import { resultRow } from '../execution/results.js'
import { requireRefOfType } from '../execution/table-names.js'
import type { Target } from '../execution/targets.js'
import { readSortKey } from '../syntax/terms.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, splitStatements } from '../syntax/tokens.js'
import { toCount } from '../syntax/values.js'
import { optimizeRows } from './maintenance.js'
import { type Arguments, mapArgument } from './procedure.js'

/** `rewrite_data_files` */
export async function rewriteDataFiles(
  { table, branch }: Target,
  given: Arguments,
  { signal, onProgress, note }: Context,
): Promise<Rows> {
  const options = optionsOf('rewrite_data_files', given, ['target-file-size-bytes', 'min-input-files'])
  if (given.branch !== undefined) {
    if (branch !== undefined)
      throw invalidArgument(`${given.table} names a branch already. Leave branch out.`)
    await requireRefOfType(table, 'branch', given.branch)
  }
  const result = await table.optimize({
    ...(await rowOrder(table, given)),
    targetFileBytes: numberOf(options.get('target-file-size-bytes')),
    minInputFiles: numberOf(options.get('min-input-files')),
    where: given.where,
    branch: branch ?? given.branch,
    ...note,
    signal,
    onProgress,
  })
  return optimizeRows(table, result)
}

/** `rewrite_position_delete_files` */
export async function rewritePositionDeleteFiles(
  { table, branch }: Target,
  given: Arguments,
  { signal, onProgress }: Context,
): Promise<Rows> {
  const options = optionsOf('rewrite_position_delete_files', given, ['min-input-files', 'rewrite-all'])
  const all = String(options.get('rewrite-all') ?? false).toLowerCase()
  if (all !== 'true' && all !== 'false')
    throw invalidStatement(`rewrite-all is 'true' or 'false', not ${show(all)}`)
  const minInputFiles = all === 'true' ? 1 : numberOf(options.get('min-input-files'))
  const result = await table.rewritePositionDeletes({
    where: given.where,
    minInputFiles,
    branch,
    signal,
    onProgress,
  })
  return resultRow({
    rewritten_delete_files_count: ['int', result.removedFiles],
    added_delete_files_count: ['int', result.addedFiles],
    rewritten_bytes_count: ['long', result.removedBytes],
    added_bytes_count: ['long', result.addedBytes],
  })
}

/** `rewrite_manifests` */
export async function rewriteManifests(
  { table, branch }: Target,
  given: Arguments,
  { signal }: Context,
): Promise<Rows> {
  const { summary } = await table.rewriteManifests({ branch, specId: toCount(given.spec_id), signal })
  return resultRow({
    rewritten_manifests_count: ['int', Number(summary['manifests-replaced'] ?? 0)],
    added_manifests_count: ['int', Number(summary['manifests-created'] ?? 0)],
  })
}

function optionsOf(
  procedure: string,
  given: Arguments,
  known: readonly string[],
): ReadonlyMap<string, unknown> {
  const options = mapArgument('options', given.options)
  const unknown = [...options.keys()].find((key) => !known.includes(key))
  if (unknown === undefined) return options
  throw invalidStatement(
    `${procedure} has no option ${show(unknown)}. Its options, in map(…), are ${known.join(' and ')}`,
  )
}

function numberOf(value: unknown): number | undefined {
  return value === undefined ? undefined : Number(value)
}

async function rowOrder(
  table: Table,
  { strategy, sort_order: order }: Arguments,
): Promise<Pick<OptimizeOptions, 'sortBy' | 'zOrderBy'>> {
  const kind = String(strategy ?? (order === undefined ? 'binpack' : 'sort')).toLowerCase()
  if (kind === 'binpack' && order === undefined) return {}
  if (kind !== 'sort') throw invalidStatement("the strategy is 'binpack', or 'sort' with a sort_order")
  if (order === undefined) return { sortBy: (await table.describe()).sortBy }
  const cursor = new TokenCursor(splitStatements(order, []).flat())
  const keys = cursor.accept('ZORDER')
    ? { zOrderBy: cursor.listInParentheses(() => cursor.path("a column's name").join('.')) }
    : { sortBy: cursor.list(() => readSortKey(cursor)) }
  cursor.expectEnd()
  return keys
}
