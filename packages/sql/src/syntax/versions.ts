import type { Moment, SnapshotId } from '@firnlake/model/arguments/versions'
import type { VersionOptions } from '@firnlake/table/scan/scan-options'
import type { Table } from '@firnlake/table/table'
import type { TokenCursor } from './token-cursor.js'
import { invalidStatement, isName, spells } from './tokens.js'
import { readValue } from './values.js'

/** What follows a table's name to choose a version of it. */
export interface VersionClause {
  readonly by: 'version' | 'time'
  readonly value: unknown
}

const PHRASES = ['VERSION', 'SYSTEM_VERSION', 'TIMESTAMP', 'SYSTEM_TIME'].flatMap((word) => [
  `${word} AS OF`,
  `FOR ${word} AS OF`,
])

/** Reads `[FOR] VERSION AS OF …` or `[FOR] TIMESTAMP AS OF …`, if one comes next. */
export function readVersionClause(cursor: TokenCursor): VersionClause | undefined {
  const phrase = cursor.accept(...PHRASES)
  if (phrase === undefined) return undefined
  const [at, by] = [cursor.next, phrase.includes('VERSION') ? ('version' as const) : ('time' as const)]
  const isRefName =
    by === 'version' && isName(at) && !cursor.sees('NULL') && !spells(cursor.tokens[cursor.index + 1], '(')
  const value = isRefName ? cursor.identifier() : readValue(cursor)
  if (value === null) throw invalidStatement('AS OF needs a value that is not null', at)
  return { by, value }
}

/** A clause as the API takes it. On Iceberg, text names a tag or branch, and failing that a snapshot. */
export async function versionOptions(
  table: Table,
  clause: VersionClause | undefined,
): Promise<VersionOptions> {
  if (!clause) return {}
  const { by, value } = clause
  if (by === 'time') return { asOf: (typeof value === 'bigint' ? String(value) : value) as Moment }
  const isNumeric = typeof value !== 'string' || /^-?\d+$/.test(value)
  if (table.format === 'delta') return isNumeric ? { version: value as number } : { ref: value }
  const isRef =
    typeof value === 'string' &&
    (!isNumeric || (await table.inspect.refs()).some(({ name }) => name === value))
  return isRef ? { ref: value } : { snapshotId: value as SnapshotId }
}
