import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

/** Each shipped package, with the packages of ours that it builds on. It may import those, and what they may. */
export const BUILDS_ON = {
  model: [],
  format: ['model'],
  catalog: ['format'],
  planner: ['format'],
  data: ['model'],
  delta: ['data'],
  'object-store': ['model'],
  table: ['catalog', 'planner', 'delta', 'object-store'],
  sql: ['table'],
  transfer: ['sql'],
  warehouse: ['table'],
  server: ['catalog'],
  firnlake: ['transfer', 'warehouse', 'server'],
  ui: ['firnlake'],
  cli: ['ui'],
}

export const SHIPPED = Object.keys(BUILDS_ON)

/** The packages that can also be installed alone. */
export const CORE = ['format', 'catalog', 'planner']

export function readManifest(folder) {
  return JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'))
}

/** The package and the module that an import of ours names, as in `@firnlake/model/schema/types`. */
export function parseSpecifier(specifier) {
  const [, name, module = 'index'] = /^@firnlake\/([\w-]+)(?:\/(.+))?$/.exec(specifier) ?? []
  return name && { name, module }
}

/** The paths of a package's source files, from its `src`. */
export function sourcesOf(name) {
  return readdirSync(join(root, 'packages', name, 'src'), { recursive: true })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => path.endsWith('.ts'))
}

/** What the compiler made of a package, as pairs of path and text. Going by the sources leaves out what is stale. */
export function compiledFiles(name, extension) {
  return sourcesOf(name)
    .filter((path) => !path.endsWith('.d.ts'))
    .map((path) => path.replace(/\.ts$/, extension))
    .map((path) => [path, readFileSync(join(root, 'packages', name, 'dist', path), 'utf8')])
}
