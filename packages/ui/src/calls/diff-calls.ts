import type { AnyRow, Diff, RowDifference, Table } from '@firnlake/firnlake'
import type { Cell, Column, Row } from '../protocol/answers.js'
import { type Calls, type Loaded, versionOf } from './call.js'
import { changedCells, rowOf, rowsPerPage, streamedPage } from './pages.js'

type Range = Loaded<'diffSummary'>

/** The rows that differ between two commits. */
export const diffCalls: Calls<'diffKey' | 'diffSummary' | 'diffRows'> = {
  async diffKey(range, { signal }) {
    const choices = (await (await diffOf({ ...range, on: [] }, signal)).columns())
      .filter(({ change }) => range.from === null || (change !== 'added' && change !== 'dropped'))
      .map(({ name }) => name)
    const keys = [...(await identifierKeys(range)), choices.filter((name) => name.toLowerCase() === 'id')]
    const suggested = keys.find((key) => key.length > 0 && key.every((name) => choices.includes(name)))
    return { choices, suggested: suggested ?? [] }
  },

  async diffSummary(range, { signal }) {
    const summary = await (await diffOf(range, signal)).summary()
    return endsEmpty(range) ? { ...summary, insertedRows: 0, deletedRows: summary.insertedRows } : summary
  },

  async diffRows({ type, offset, ...range }, { signal }) {
    const diff = await diffOf(range, signal)
    const columns = await diff.columns()
    async function* wanted(): AsyncGenerator<RowDifference<AnyRow>> {
      for await (const found of diff) {
        const each = endsEmpty(range) ? ({ type: 'delete', row: found.row } as const) : found
        if (each.type === (type ?? each.type)) yield each
      }
    }
    return {
      // Against the empty table every column is new, which is not worth marking.
      columns: range.from === null ? columns.map(({ name, type }) => ({ name, type })) : columns,
      ...(await streamedPage(wanted(), offset, (each) => changedRow(columns, each), rowsPerPage(columns))),
    }
  },
}

/** Today's name of each column that a commit had and the table still has, by its name at that commit. */
export async function namesSince(table: Table, commit: string): Promise<Map<string, string>> {
  const columns = await table.diff({ from: versionOf(table, commit), on: [] }).columns()
  const lasting = columns.filter(({ change }) => change !== 'added' && change !== 'dropped')
  return new Map(lasting.map(({ name, before }) => [before?.name ?? name, name]))
}

export function changedRow(columns: readonly Column[], difference: RowDifference<AnyRow>): Row {
  const row = { ...rowOf(columns, difference.row), type: difference.type }
  if (difference.type !== 'update') return row
  const cells = [...row.cells]
  const before: Record<number, Cell> = {}
  for (const [position, { name }] of columns.entries())
    if (difference.changedColumns.includes(name))
      [before[position], cells[position]] = changedCells(difference.before[name], difference.row[name])
  return { ...row, cells, before }
}

async function diffOf(range: Range, signal: AbortSignal): Promise<Diff<AnyRow>> {
  const { table, on, asRevert } = range
  const [from, to] = [range.from === null ? null : versionOf(table, range.from), versionOf(table, range.to)]
  const select = asRevert ? [...(await namesSince(table, range.to)).keys()] : undefined
  const sides = asRevert && from ? { from: to, to: from } : { from, to }
  return table.diff({ ...sides, on, select, timestamps: 'string', signal })
}

/** A diff cannot end at the empty table, so the revert of a first commit is shown by deleting what that inserted. */
function endsEmpty({ asRevert, from }: Range): boolean {
  return asRevert === true && from === null
}

/** The identifier fields under the names that they had at `to`, and under today's. */
async function identifierKeys({ table, to }: Loaded<'diffKey'>): Promise<string[][]> {
  const { fields, 'identifier-field-ids': ids = [] } = await table.schema()
  const today = fields.filter(({ id }) => ids.includes(id)).map(({ name }) => name)
  const names = [...(await namesSince(table, to))].flatMap(([then, now]) => (today.includes(now) ? then : []))
  // Some are inside a struct or were added later, and the others alone would be no key.
  return [names, today].filter((key) => key.length === ids.length)
}
