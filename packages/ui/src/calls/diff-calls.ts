import type { AnyRow, Diff, RowDifference, Table } from '@firnlake/firnlake'
import type { Column, Row } from '../protocol/answers.js'
import { type Calls, type Loaded, versionOf } from './call.js'
import { cellOf, rowOf, streamedPage } from './pages.js'

/** The rows that differ between two commits. */
export const diffCalls: Calls<'diffKey' | 'diffSummary' | 'diffRows'> = {
  async diffKey(range, { signal }) {
    const choices = (await diffOf({ ...range, on: [] }, signal).columns())
      .filter(({ change }) => range.from === null || (change !== 'added' && change !== 'dropped'))
      .map(({ name }) => name)
    const keys = [await identifierFields(range.table), choices.filter((name) => name.toLowerCase() === 'id')]
    const suggested = keys.find((key) => key.length > 0 && key.every((name) => choices.includes(name)))
    return { choices, suggested: suggested ?? [] }
  },

  diffSummary: (range, { signal }) => diffOf(range, signal).summary(),

  async diffRows({ type, offset, ...range }, { signal }) {
    const diff = diffOf(range, signal)
    const columns = await diff.columns()
    async function* wanted(): AsyncGenerator<RowDifference<AnyRow>> {
      for await (const each of diff) if (each.type === (type ?? each.type)) yield each
    }
    return {
      // Against the empty table every column is new, which is not worth marking.
      columns: range.from === null ? columns.map(({ name, type }) => ({ name, type })) : columns,
      ...(await streamedPage(wanted(), offset, (each) => changedRow(columns, each))),
    }
  },
}

export function changedRow(columns: readonly Column[], difference: RowDifference<AnyRow>): Row {
  const row = { ...rowOf(columns, difference.row), type: difference.type }
  if (difference.type !== 'update') return row
  const before = columns.flatMap(({ name }, position) =>
    difference.changedColumns.includes(name) ? [[position, cellOf(difference.before[name])]] : [],
  )
  return { ...row, before: Object.fromEntries(before) }
}

function diffOf({ table, from, to, on }: Loaded<'diffSummary'>, signal: AbortSignal): Diff<AnyRow> {
  const range = { from: from === null ? null : versionOf(table, from), to: versionOf(table, to) }
  return table.diff({ ...range, on, timestamps: 'string', signal })
}

async function identifierFields(table: Table): Promise<string[]> {
  const { fields, 'identifier-field-ids': ids = [] } = await table.schema()
  const names = fields.filter(({ id }) => ids.includes(id)).map(({ name }) => name)
  // Some are inside a struct, and the others alone would be no key.
  return names.length === ids.length ? names : []
}
