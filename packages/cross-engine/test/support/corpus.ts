import { readFileSync } from 'node:fs'
import { join } from 'node:path'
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
