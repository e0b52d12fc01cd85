import { parseTableName } from '@firnlake/catalog/api/names'
import type { SnapshotId } from '@firnlake/model/arguments/versions'
import type { ColumnPosition } from '@firnlake/model/evolution/column-edits'
import { findColumn } from '@firnlake/model/schema/columns'
import { NO_ROWS } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import { type Context, requireTable, type Statement, tableName } from '../execution/context.js'
import type { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, toFragment } from '../syntax/tokens.js'
import { readColumnType } from '../syntax/types.js'
import { constantOf, readProperties, readPropertyKey, readValue } from '../syntax/values.js'
import { schemaOf } from './insert.js'
import { readDurationMs } from './maintenance.js'

type Step = (table: Table) => Promise<unknown>

/** Each action reads the rest of its clause, and gives the calls that it comes to. */
const ACTIONS: Readonly<Record<string, (cursor: TokenCursor, context: Context) => Step[]>> = {
  'RENAME TO'(cursor, context) {
    const path = cursor.path("the table's new name")
    // A bare name stays in the table's namespace.
    const within = (name: string): Context => ({
      ...context,
      session: { namespace: parseTableName(name).namespace },
    })
    return [({ name }) => context.catalog.renameTable(name, tableName(within(name), path))]
  },
  'RENAME COLUMN'(cursor) {
    const column = cursor.path("a column's name")
    cursor.expect('TO')
    const to = cursor.path("the column's new name").at(-1)!
    return [(table) => table.renameColumn(column, to)]
  },
  'SET TBLPROPERTIES'(cursor) {
    const { 'format-version': version, ...set } = readProperties(cursor)
    return [
      ...(version === undefined ? [] : [(table: Table) => table.upgradeFormatVersion(Number(version))]),
      (table) => table.updateProperties({ set }),
    ]
  },
  'UNSET TBLPROPERTIES'(cursor) {
    cursor.accept('IF EXISTS')
    const remove = cursor.listInParentheses(() => readPropertyKey(cursor))
    return [(table) => table.updateProperties({ remove })]
  },
  'ADD PARTITION FIELD'(cursor) {
    const [term, options] = [readTerm(cursor, 'AS'), readFieldName(cursor)]
    return [(table) => table.addPartitionField(term, options)]
  },
  'DROP PARTITION FIELD'(cursor) {
    const field = readTerm(cursor)
    return [(table) => table.dropPartitionField(field)]
  },
  'REPLACE PARTITION FIELD'(cursor) {
    const field = readTerm(cursor, 'WITH')
    cursor.expect('WITH')
    const [term, options] = [readTerm(cursor, 'AS'), readFieldName(cursor)]
    return [(table) => table.replacePartitionField(field, term, options)]
  },
  'WRITE ORDERED BY'(cursor) {
    const keys = cursor.looseList(() => readTerm(cursor, ','))
    return [(table) => table.setSortOrder(keys)]
  },
  'WRITE UNORDERED': () => [(table) => table.setSortOrder([])],
  'CREATE TAG': (cursor) => readRef(cursor, 'createTag', false),
  'CREATE BRANCH': (cursor) => readRef(cursor, 'createBranch', false),
  'CREATE OR REPLACE TAG': (cursor) => readRef(cursor, 'createTag', true),
  'CREATE OR REPLACE BRANCH': (cursor) => readRef(cursor, 'createBranch', true),
  'DROP TAG'(cursor) {
    const name = cursor.identifier("a tag's name")
    return [(table) => table.dropTag(name)]
  },
  'DROP BRANCH'(cursor) {
    const name = cursor.identifier("a branch's name")
    return [(table) => table.dropBranch(name)]
  },
  ADD(cursor) {
    cursor.accept('COLUMNS', 'COLUMN')
    const ifNotExists = cursor.accept('IF NOT EXISTS') !== undefined
    return cursor.looseList(() => readNewColumn(cursor, ifNotExists))
  },
  DROP(cursor) {
    cursor.accept('COLUMNS', 'COLUMN')
    const ifExists = cursor.accept('IF EXISTS') !== undefined
    return cursor
      .looseList(() => cursor.path("a column's name"))
      .map(
        (column) => async (table) =>
          (ifExists && !(await hasColumn(table, column))) || table.dropColumn(column),
      )
  },
  ALTER: (cursor) => [readColumnChange(cursor)],
}

/** `ALTER TABLE`. An action of several steps is one commit. */
export const alterTable: Statement = async (cursor, context) => {
  const path = cursor.path("a table's name")
  const steps = ACTIONS[cursor.expect(...Object.keys(ACTIONS))]!(cursor, context)
  cursor.expectEnd()
  const table = await requireTable(context, path)
  const run = async (each: Table): Promise<void> => {
    for (const step of steps) await step(each)
  }
  await (steps.length > 1 ? table.transaction(run) : run(table))
  return NO_ROWS
}

function readTerm(cursor: TokenCursor, ...keywords: string[]): string {
  return String(toFragment(cursor.until('a column or a transform', ...keywords)))
}

function readFieldName(cursor: TokenCursor): { name?: string } {
  return { name: cursor.accept('AS') && cursor.identifier("the field's name") }
}

function readPosition(cursor: TokenCursor): ColumnPosition {
  if (cursor.accept('FIRST')) return { first: true }
  return { after: cursor.accept('AFTER') && cursor.identifier("a column's name") }
}

async function hasColumn(table: Table, column: readonly string[]): Promise<boolean> {
  return findColumn(await schemaOf(table), column) !== undefined
}

function readNewColumn(cursor: TokenCursor, ifNotExists: boolean): Step {
  const [column, type] = [cursor.path("a column's name"), readColumnType(cursor)]
  const value =
    cursor.accept('DEFAULT') && constantOf(cursor.until('a value', ',', 'COMMENT', 'FIRST', 'AFTER'))
  const options = {
    default: value,
    doc: cursor.accept('COMMENT') && cursor.text('a comment'),
    ...readPosition(cursor),
  }
  return async (table) =>
    (ifNotExists && (await hasColumn(table, column))) || table.addColumn(column, type, options)
}

function readColumnChange(cursor: TokenCursor): Step {
  cursor.accept('COLUMN')
  const column = cursor.path("a column's name")
  if (cursor.sees('FIRST') || cursor.sees('AFTER')) {
    const position = readPosition(cursor)
    return (table) => table.moveColumn(column, position)
  }
  const change = cursor.expect('TYPE', 'SET DATA TYPE', 'COMMENT', 'DROP NOT NULL')
  if (change === 'DROP NOT NULL') return (table) => table.makeColumnOptional(column)
  if (change === 'COMMENT') {
    const doc = cursor.text('a comment')
    return (table) => table.setColumnDoc(column, doc)
  }
  const type = readColumnType(cursor)
  if (typeof type !== 'string')
    throw invalidStatement('only a column of a simple type can be widened. Name the field inside it')
  return (table) => table.widenColumn(column, type)
}

function readRef(cursor: TokenCursor, method: 'createTag' | 'createBranch', replace: boolean): Step[] {
  const name = cursor.identifier('a name')
  const snapshotId = cursor.accept('AS OF VERSION') && (readValue(cursor) as SnapshotId)
  const maxRefAgeMs = cursor.accept('RETAIN') && readDurationMs(cursor)
  return [(table) => table[method](name, { snapshotId, maxRefAgeMs, replace })]
}
