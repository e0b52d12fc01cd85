import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

/** Each shipped package, with the packages of ours that it may import. */
export const MAY_IMPORT = {
  format: [],
  catalog: ['format'],
  planner: ['format'],
  data: ['format'],
  delta: ['format', 'data'],
  s3: ['format'],
  firnlake: ['format', 'catalog', 'planner', 'data', 'delta', 's3'],
}

export const SHIPPED = Object.keys(MAY_IMPORT)

/** The packages that can also be installed alone. */
export const CORE = ['format', 'catalog', 'planner']

export function readManifest(folder) {
  return JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'))
}

/** The package of ours that an import names, if any, and which of its entries: `index`, or `internal` for a core package. */
export function parseSpecifier(specifier) {
  const [, name, entry = 'index'] = /^@firnlake\/(\w+)(?:\/(internal))?$/.exec(specifier) ?? []
  return name && { name, entry }
}
