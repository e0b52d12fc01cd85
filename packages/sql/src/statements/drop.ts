import { NO_ROWS } from '@firnlake/table/scan/sql-result'
import {
  findTable,
  namespaceName,
  type Statement,
  storedLevels,
  tableName,
  tableNotFound,
} from '../execution/context.js'
import { NAMESPACE_WORDS } from './create.js'

/** `DROP TABLE` and `DROP NAMESPACE` */
export const drop: Statement = async (cursor, context) => {
  const isTable = cursor.expect('TABLE', ...NAMESPACE_WORDS) === 'TABLE'
  const ifExists = cursor.accept('IF EXISTS') !== undefined
  const path = cursor.path()
  const purge = cursor.accept(isTable ? 'PURGE' : 'RESTRICT') === 'PURGE'
  cursor.expectEnd()
  if (!isTable)
    await context.catalog.dropNamespace(namespaceName(await storedLevels(context, path)), { ifExists })
  else {
    // A table that is too damaged to load can still be dropped by its exact name.
    const name = await findTable({ ...context, tables: {} }, path).then(
      (table) => table?.name,
      () => tableName(context, path),
    )
    if (name) await context.catalog.dropTable(name, { ifExists, purge })
    else if (!ifExists) throw await tableNotFound(context, path)
  }
  return NO_ROWS
}
