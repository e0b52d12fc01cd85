import { FirnlakeError, show } from '@firnlake/model/errors'
import { ALWAYS, type Predicate } from '@firnlake/model/expression/predicate'
import {
  missedDefault,
  type Origins,
  readOrigins,
  staleColumns,
  withOrigins,
} from '@firnlake/model/schema/mirrored-columns'
import type { FileChanges, WritableVersion } from '../adapter/table-adapter.js'
import type { MergeSource } from '../write/merge-source.js'
import { Prober } from '../write/probe.js'
import { type ConsumedRows, consumerOfApp } from './consume.js'

// Where `applyChanges` could not leave its target equal to the source, it refuses the commit.

const ORIGINS = 'firnlake.column-origins.'
const AFRESH = 'Reset the consumer with resetConsumer, and delete the rows of this table'

/** Refuses a commit that does not begin where the last one that the table applied ended. */
export function requireInStep(table: string, rows: ConsumedRows, applied: bigint | undefined): void {
  const { previous, appId } = rows
  if (previous === undefined || applied === previous) return
  throw applied !== undefined && applied > previous
    ? outOfStep(
        table,
        rows,
        'has applied a commit that was never acknowledged, and the source has since merged that one with later ones',
        AFRESH,
      )
    : outOfStep(
        table,
        rows,
        'lacks an earlier commit. That was passed over or rolled back, or the table is new',
        `${AFRESH}. Or go on without that commit, by resetTxnApplication('${appId}', ${previous}n)`,
      )
}

/** Refuses the first commit after a reset if it would leave rows from before that behind. */
export async function requireCleanReset(
  target: WritableVersion,
  rows: ConsumedRows,
  keys: MergeSource | undefined,
): Promise<void> {
  // Replaying changes by key ends in the right rows. Starting afresh does only if it leaves no old row behind.
  if ((rows.isStart || !keys) && (await hasRows(target, ALWAYS, keys)))
    throw outOfStep(
      target.tableName,
      rows,
      'holds rows from before the consumer was reset, which the source may have deleted or may send again',
      `Delete its rows, or keep them with dropTxnApplication('${rows.appId}')`,
    )
}

/** Refuses a source's first commit if it would leave behind the rows of a table that was dropped and made again. */
export async function requireNoFormerSource(
  target: WritableVersion,
  rows: ConsumedRows,
  keys: MergeSource | undefined,
  txnVersions: ReadonlyMap<string, bigint>,
): Promise<void> {
  const isNameTaken = [...txnVersions.keys()].some(
    (appId) => appId !== rows.appId && consumerOfApp(appId) === rows.consumer,
  )
  if (isNameTaken && (await hasRows(target, ALWAYS, keys)))
    throw outOfStep(
      target.tableName,
      rows,
      `holds rows that a consumer of that name brought from another table, such as an earlier ${rows.table}`,
      'Delete its rows, or keep them by giving this consumer another name',
    )
}

/** Refuses a commit while the target has values in a column that the source has dropped or renamed. Another column might inherit them. */
export async function requireNoStaleColumns(
  target: WritableVersion,
  rows: ConsumedRows,
  origins: Origins,
): Promise<void> {
  for (const { column, origin } of staleColumns(origins, target, rows.range.end)) {
    if (!(await hasRows(target, column.repeated ? ALWAYS : { kind: 'notNull', field: column.field })))
      continue
    throw outOfStep(
      target.tableName,
      rows,
      `has values in the column ${show(column.name)}, which the source ${origin ? `calls ${show(origin.name)}` : 'has lost'}`,
      origin
        ? 'Give it that name here too'
        : 'Drop the column here too, set it to null, or rename it to keep its values',
    )
  }
}

/** Refuses a commit with a new column whose default would be missing from the rows that the target has already. */
export async function requireSameDefaults(
  target: WritableVersion,
  rows: ConsumedRows,
  origins: Origins,
): Promise<void> {
  const column = missedDefault(origins, target, rows.range.end, rows.range.output)
  if (column && (await hasRows(target, ALWAYS)))
    throw outOfStep(
      target.tableName,
      rows,
      `has rows without the default of the source's new column ${show(column.name)}`,
      'Add the column here with the same default. Or reset the consumer with resetConsumer, and delete the rows of this table',
    )
}

/** The property that records where the target's columns have their values from, if a write changes that. */
export function originsProperty(
  target: WritableVersion,
  rows: ConsumedRows,
  before: Origins,
  { fields = target.schema.fields }: FileChanges,
): FileChanges['properties'] {
  const after = withOrigins(before, { ...target, schema: { fields } }, rows.range.end, rows.range.output)
  return after === before ? undefined : { [ORIGINS + rows.appId]: JSON.stringify(after) }
}

/** Which of the source's columns the target's have their values from. */
export function originsIn({ target }: WritableVersion, { appId }: ConsumedRows): Origins {
  return readOrigins(target.properties, ORIGINS + appId)
}

/** Whether a version has a row for which `condition` holds, and whose key is not among `keys`. */
async function hasRows(version: WritableVersion, condition: Predicate, keys?: MergeSource): Promise<boolean> {
  const prober = new Prober({ source: keys, whenNotMatchedBySource: [{ condition }] }, version)
  for (const task of (await version.plan(condition, undefined)).tasks)
    if ((await prober.probe(task)).positions.length > 0) return true
  return false
}

function outOfStep(table: string, rows: ConsumedRows, problem: string, remedy: string): FirnlakeError {
  return new FirnlakeError(
    'TXN_OUT_OF_ORDER',
    `The commit from the consumer ${show(rows.consumer)} of ${rows.table} was not applied, because ${table} ${problem}. ${remedy}.`,
    { table },
  )
}
