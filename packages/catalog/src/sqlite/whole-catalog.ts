import { isDeepStrictEqual } from 'node:util'
import { FirnlakeError } from '@firnlake/model/errors'
import { systemRuntime } from '@firnlake/model/runtime'
import { folderOf, toLocation } from '@firnlake/model/storage/location'
import { type CatalogContents, readContents, replaceContents } from '../sql/contents.js'
import { writeCertainly } from '../sql/database/receipts.js'
import { locateCatalogFile } from './catalog-file.js'
import { ensureLayout } from './layout.js'
import { SqliteDatabase } from './sqlite-database.js'

/** A catalog file as a whole, for backing it up, relocating it and rebuilding it. */
export interface WholeCatalog {
  readonly path: string
  /** The path that the file had when its tables' paths were recorded. It differs from `path` after a move or copy. */
  readonly recordedPath: string
  /** The folders of those two paths, as locations. */
  readonly folder: string
  readonly recordedFolder: string
  /** The contents at one instant. */
  read(): Promise<CatalogContents>
  /** Swaps the contents, provided they are still `from`, and makes `path` the recorded path. */
  replace(from: CatalogContents, to: CatalogContents): Promise<void>
}

/** Runs work on the catalog file of a warehouse. */
export async function withWholeCatalog<Result>(
  location: string,
  create: boolean,
  work: (catalog: WholeCatalog) => Promise<Result>,
): Promise<Result> {
  const [path, runtime] = [locateCatalogFile(location, create), systemRuntime]
  const database = new SqliteDatabase(path, runtime, { durable: true })
  try {
    const { recordedPath, hasTypeColumn } = await ensureLayout(database, path)
    const replace: WholeCatalog['replace'] = (from, to) =>
      writeCertainly({ database, runtime }, async (sql) => {
        if (!isDeepStrictEqual(await readContents(sql, hasTypeColumn), from)) {
          throw new FirnlakeError(
            'COMMIT_CONFLICT',
            `Another process changed the catalog ${path} meanwhile, and it was left as that made it. Run this again.`,
            { file: path },
          )
        }
        await replaceContents(sql, hasTypeColumn, to)
        await sql.run('UPDATE firnlake_catalog SET home = ?', path)
      })
    return await work({
      path,
      recordedPath,
      folder: folderOf(toLocation(path)),
      recordedFolder: folderOf(toLocation(recordedPath)),
      read: () => database.read((sql) => readContents(sql, hasTypeColumn)),
      replace,
    })
  } finally {
    await database.close()
  }
}
