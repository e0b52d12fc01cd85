import type { AnyRow } from '@firnlake/firnlake'
import { FirnlakeError, hasCode, invalidArgument } from '@firnlake/model/errors'
import { typeName } from '@firnlake/model/schema/types'
import type { FileWriter } from '@firnlake/model/storage/storage'
import { exportQuery, planExport, rowChunks, SqlSession, statementKinds } from '../engine/internals.js'
import type { RowPage } from '../protocol/answers.js'
import type { Calls, Context } from './call.js'
import { rowOf, rowsPerPage, streamedPage } from './pages.js'

const SHOWN_ROWS = 500

/** The SQL box. */
export const queryCalls: Calls<'query'> = {
  async query({ sql }, { catalog, signal }) {
    requireQuery(sql)
    let page: RowPage | undefined
    await new SqlSession(catalog)
      .run(sql, undefined, { readOnly: true, allowFiles: false, signal }, async ({ fields, batches }) => {
        const columns = fields.map(({ name, type }) => ({ name, type: typeName(type) }))
        async function* rows(): AsyncGenerator<AnyRow> {
          for await (const batch of batches)
            for await (const chunk of rowChunks(batch, 'string')) yield* chunk as AnyRow[]
        }
        const limit = rowsPerPage(columns, SHOWN_ROWS)
        page = { columns, ...(await streamedPage(rows(), 0, (row) => rowOf(columns, row), limit)) }
      })
      .catch(explain)
    return page!
  },
}

/** Writes a query's whole result, as CSV in which a spreadsheet finds no formula. */
export async function queryAsCsv(sql: string, { catalog, signal }: Context, out: FileWriter): Promise<void> {
  requireQuery(sql)
  await exportQuery(catalog, sql, planExport(out, {}), { allowFiles: false, signal }).catch(explain)
}

function requireQuery(sql: string): void {
  const kinds = statementKinds(sql)
  // `readOnly` alone would allow a temporary view, which could hide a table from every later query.
  if (kinds.some((kind) => kind !== 'query'))
    throw new FirnlakeError('READ_ONLY', 'This box only reads. Run other statements with firnlake sql.')
  if (kinds.length !== 1) throw invalidArgument('Enter one query at a time.')
}

function explain(cause: unknown): never {
  // The engine's remedy is an option that this box does not have.
  if (!hasCode(cause, 'ACCESS_DENIED') || !cause.message.includes('allowFiles')) throw cause
  throw new FirnlakeError(
    'ACCESS_DENIED',
    "This box reads only the warehouse's tables. To read other files, use firnlake sql.",
    { cause },
  )
}
