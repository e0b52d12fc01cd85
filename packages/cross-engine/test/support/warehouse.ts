import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openCatalog } from 'firnlake'
import { afterAll } from 'vitest'

/** A folder for one file or `describe` block, and a way to open catalogs on it. All go when that ends. */
export function sharedWarehouse() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'firnlake-')))
  const opened = []
  afterAll(async () => {
    for (const catalog of opened) await catalog.close()
    rmSync(folder, { recursive: true, force: true })
  })
  async function open(options) {
    const catalog = await openCatalog(folder, options)
    opened.push(catalog)
    return catalog
  }
  return { folder, open }
}

/** A table's rows in order of `id`, with exact timestamps. */
export async function readRows(table, options = {}) {
  const rows = await table.scan({ timestamps: 'string', ...options }).toArray()
  return rows.sort((a, b) => a.id - b.id)
}

/** A table's sorted `id` column. */
export async function readIds(table, options = {}) {
  return (await readRows(table, { select: ['id'], ...options })).map(({ id }) => id)
}

/** The integers from `start` up to, but without, `end`. */
export function range(start, end) {
  return Array.from({ length: end - start }, (_, index) => start + index)
}

/** The sorted paths of all files in a folder. */
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
