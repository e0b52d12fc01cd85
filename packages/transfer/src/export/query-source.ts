import { invalidArgument } from '@firnlake/model/errors'
import { withOwnContext } from '@firnlake/sql/bulk/api-context'
import { Query, type Select } from '@firnlake/sql/query/query'
import { execute } from '@firnlake/sql/statements/execute'
import { effectOf } from '@firnlake/sql/syntax/effects'
import { parseScript } from '@firnlake/sql/syntax/parse-script'
import { type Catalog, sqlSettingsOf } from '@firnlake/table/catalog'
import { rowsSource, type Source } from './sources.js'

/** What a query runs with. Whether it may read files is by default the catalog's setting. */
export interface QueryAccess {
  readonly signal?: AbortSignal | undefined
  readonly allowFiles?: boolean
}

/** Lends `use` the rows of one statement that changes nothing. */
export async function withQuerySource<Result>(
  catalog: Catalog,
  sql: string,
  { signal, allowFiles = sqlSettingsOf(catalog).allowFiles ?? false }: QueryAccess,
  use: (source: Source) => Promise<Result>,
): Promise<Result> {
  const [statement, ...more] = parseScript(sql, undefined)
  if (!statement || more.length > 0 || effectOf(statement) !== 'query')
    throw invalidArgument('--sql takes one query. Run other statements with firnlake sql.')
  return withOwnContext({ catalog, signal, allowFiles }, async (context) => {
    // SHOW and DESCRIBE do not run in DuckDB.
    if (statement.kind !== 'query') return use(rowsSource(await execute(statement, context), signal))
    const query = await Query.prepare(context, statement.query)
    async function* selects(): AsyncGenerator<Select> {
      yield await query.sql()
    }
    return use({ ...rowsSource(await query.run(), signal), selects })
  })
}
