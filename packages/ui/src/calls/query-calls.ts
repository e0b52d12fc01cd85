import type { AnyRow } from '@firnlake/firnlake'
import { FirnlakeError, hasCode, invalidArgument } from '@firnlake/model/errors'
import { typeName } from '@firnlake/model/schema/types'
import { csvRenderer, rowChunks, SqlSession, statementKinds } from '../engine/internals.js'
import type { Column, RowPage } from '../protocol/answers.js'
import type { Calls, Context } from './call.js'
import { rowOf, streamedPage } from './pages.js'

const SHOWN_ROWS = 500

/** The SQL box. */
export const queryCalls: Calls<'query'> = {
  async query({ sql }, context) {
    let page: RowPage | undefined
    await runQuery(sql, context, async (columns, chunks) => {
      async function* rows(): AsyncGenerator<AnyRow> {
        for await (const chunk of chunks) yield* chunk
      }
      page = { columns, ...(await streamedPage(rows(), 0, (row) => rowOf(columns, row), SHOWN_ROWS)) }
    })
    return page!
  },
}

/** Hands a query's whole result to `send`, as CSV in which a spreadsheet finds no formula. */
export function queryAsCsv(
  sql: string,
  context: Context,
  send: (csv: AsyncIterable<string>) => Promise<void>,
): Promise<void> {
  return runQuery(sql, context, (columns, chunks) => {
    const render = csvRenderer(columns.map(({ name }) => name))
    async function* csv(): AsyncGenerator<string> {
      for await (const chunk of chunks) yield render(chunk)
      // The header, if there was no row.
      yield render([])
    }
    return send(csv())
  })
}

async function runQuery(
  sql: string,
  { catalog, signal }: Context,
  use: (columns: readonly Column[], chunks: AsyncIterable<readonly AnyRow[]>) => Promise<void>,
): Promise<void> {
  const kinds = statementKinds(sql)
  // `readOnly` alone would allow a temporary view, which could hide a table from every later query.
  if (kinds.some((kind) => kind !== 'query'))
    throw new FirnlakeError('READ_ONLY', 'This box only reads. Run other statements with firnlake sql.')
  if (kinds.length !== 1) throw invalidArgument('Enter one query at a time.')
  try {
    const options = { readOnly: true, allowFiles: false, signal }
    await new SqlSession(catalog).run(sql, undefined, options, ({ fields, batches }) => {
      async function* chunks(): AsyncGenerator<readonly AnyRow[]> {
        for await (const batch of batches) yield* rowChunks(batch, 'string') as AsyncIterable<AnyRow[]>
      }
      return use(
        fields.map(({ name, type }) => ({ name, type: typeName(type) })),
        chunks(),
      )
    })
  } catch (cause) {
    // The engine's remedy is an option that this box does not have.
    if (!hasCode(cause, 'ACCESS_DENIED') || !cause.message.includes('allowFiles')) throw cause
    throw new FirnlakeError(
      'ACCESS_DENIED',
      "This box reads only the warehouse's tables. To read other files, use firnlake sql.",
      { cause },
    )
  }
}
