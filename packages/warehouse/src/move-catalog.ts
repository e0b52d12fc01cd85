import { formatTableName } from '@firnlake/catalog/api/names'
import { isPostgresUrl } from '@firnlake/catalog/postgres/connection-url'
import { migrateFromSqlite } from '@firnlake/catalog/postgres/migrate-from-sqlite'
import { namesIn } from '@firnlake/catalog/sql/contents'
import { checkOptions, checkText } from '@firnlake/model/arguments/checks'
import { invalidArgument } from '@firnlake/model/errors'
import { givenLocation } from '@firnlake/table/storage/file-urls'
import { checkLocation } from '@firnlake/table/storage/open-storage'
import { requireCatalogFile } from './local-only.js'

/** How to move a catalog. */
export interface MoveCatalogOptions {
  /** The folder for new tables, if the database has none yet. Default: where the SQLite catalog puts them. */
  readonly warehouse?: string
}

/** What moving a catalog came to. */
export interface MoveCatalogResult {
  /** Its tables and views, of every catalog name in the file. */
  readonly tables: readonly string[]
}

/**
 * Moves a warehouse's SQLite catalog into a PostgreSQL database, all or nothing. The tables' files stay where
 * they are. Afterwards the SQLite file refuses every engine, and says where the catalog went.
 */
export async function moveCatalog(
  location: string,
  url: string,
  options: MoveCatalogOptions = {},
): Promise<MoveCatalogResult> {
  checkOptions('moveCatalog', options, ['warehouse'])
  for (const text of [location, url, options.warehouse ?? url]) checkText('moveCatalog', text)
  requireCatalogFile('moved', location, 'Pass the warehouse folder first, and the PostgreSQL URL second.')
  if (!isPostgresUrl(url))
    throw invalidArgument(
      'A catalog can only move to PostgreSQL. Pass postgres://user:password@host/database.',
    )
  if (options.warehouse) checkLocation(options.warehouse)
  const contents = await migrateFromSqlite(givenLocation(location), url, {
    warehouse: givenLocation(options.warehouse),
  })
  return { tables: namesIn(contents).map(formatTableName).sort() }
}
