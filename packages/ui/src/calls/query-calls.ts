import type { AnyRow, Table } from '@firnlake/firnlake'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode, invalidArgument } from '@firnlake/model/errors'
import { typeName } from '@firnlake/model/schema/types'
import type { FileWriter } from '@firnlake/model/storage/storage'
import { exportQuery, planExport, rowChunks, SqlSession, statementKinds } from '../engine/internals.js'
import type { RowPage } from '../protocol/answers.js'
import type { Calls, Context } from './call.js'
import { rowOf, rowsPerPage, streamedPage } from './pages.js'

const SHOWN_ROWS = 500

/** The SQL box. */
export const queryCalls: Calls<'query' | 'erasures'> = {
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

  async erasures(_, { catalog }) {
    // A table that cannot be loaded must not stop queries on the others.
    const markOf = (name: string): Promise<string[]> =>
      catalog
        .loadTable(name)
        .then(lastErasureOf)
        .catch(() => [])
    return (await mapConcurrently(await catalog.listTables(), 8, markOf)).flat()
  },
}

/** Writes a query's whole result, as CSV in which a spreadsheet finds no formula. */
export async function queryAsCsv(sql: string, { catalog, signal }: Context, out: FileWriter): Promise<void> {
  requireQuery(sql)
  await exportQuery(catalog, sql, planExport(out, {}), { allowFiles: false, signal }).catch(explain)
}

/** Names a table's last erasure, if it has had one, without reading its history. */
async function lastErasureOf(table: Table): Promise<string[]> {
  const { uuid, properties } = await table.describe()
  const id =
    table.format === 'delta'
      ? await table.txnVersion('firnlake.erasure')
      : properties['firnlake.erased-at-ms']
  return id ? [`${uuid} ${id}`] : []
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
