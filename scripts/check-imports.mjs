// Checks that imports between packages run one way, and that every library is declared both by the
// package that imports it and by the root, which ships them all.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { MAY_IMPORT, parseSpecifier, readManifest, root } from './packages.mjs'

const IMPORT = /(?:^(?:import|export|\})[^'\n]*\bfrom |^import |\b(?:import|require)\()'([^']+)'/gm
const shipped = librariesOf('.')

function librariesOf(folder) {
  const { dependencies, optionalDependencies } = readManifest(folder)
  return { ...dependencies, ...optionalDependencies }
}

function problemWith(specifier, file, name) {
  if (specifier.startsWith('node:')) return undefined
  if (specifier.startsWith('.')) {
    const fromSources = relative(join(root, 'packages', name, 'src'), resolve(dirname(file), specifier))
    return fromSources.startsWith('..') ? 'reaches outside its package' : undefined
  }
  if (specifier.startsWith('@firnlake/') || specifier === 'firnlake') {
    const allowed = MAY_IMPORT[name].some((other) => parseSpecifier(specifier)?.name === other)
    return allowed ? undefined : 'runs against the direction of imports'
  }
  const library = specifier.match(/^(@[^/]+\/)?[^/]+/)[0]
  const version = librariesOf(`packages/${name}`)[library]
  if (version === undefined) return `is missing from packages/${name}/package.json`
  return shipped[library] === version ? undefined : `must be "${version}" in the root package.json too`
}

const problems = []
for (const name of Object.keys(MAY_IMPORT)) {
  const sources = join(root, 'packages', name, 'src')
  for (const entry of readdirSync(sources, { recursive: true }).filter((path) => path.endsWith('.ts'))) {
    const file = join(sources, entry)
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
      const problem = problemWith(specifier, file, name)
      if (problem) problems.push(`${relative(root, file)}: the import of '${specifier}' ${problem}`)
    }
  }
}

console.log(problems.join('\n') || 'Imports run one way.')
process.exitCode = problems.length > 0 ? 1 : 0
