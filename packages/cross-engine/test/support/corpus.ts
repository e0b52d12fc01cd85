import { chmodSync, cpSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The folder of tables that other engines wrote. */
export const CORPUS =
  process.env.FIRNLAKE_CORPUS ?? fileURLToPath(new URL('../../../../../shared/corpus', import.meta.url))

export const readJson = (path) => JSON.parse(readFileSync(join(CORPUS, path), 'utf8'))

const casesOf = (wanted) => readJson('cases.json').filter(({ format }) => format === wanted)

/** Its Iceberg tables. */
export const cases = casesOf('iceberg')

/** Its Delta Lake tables. */
export const deltaCases = casesOf('delta')

/** Makes a writable copy of a table. An Iceberg one keeps only the case's own metadata file. */
export function copyCase({ path, metadata }, home) {
  cpSync(join(CORPUS, path), home, { recursive: true })
  for (const each of ['', ...readdirSync(home, { recursive: true })]) chmodSync(join(home, each), 0o755)
  if (!metadata) return
  for (const name of readdirSync(join(home, 'metadata')))
    if (name.endsWith('.json') && name !== basename(metadata)) rmSync(join(home, 'metadata', name))
}
