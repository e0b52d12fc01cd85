// Holds the source to the rules in layout-rules.mjs.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { layoutProblems, sharesOf } from './layout-rules.mjs'
import { BUILDS_ON, readManifest, root, SHIPPED, sourcesOf } from './packages.mjs'

function dependenciesOf(folder) {
  const { dependencies, optionalDependencies, imports } = readManifest(folder)
  return { ...dependencies, ...optionalDependencies, ...imports }
}

function readPackage(name) {
  const read = (path) => [path, readFileSync(join(root, 'packages', name, 'src', path), 'utf8')]
  return {
    buildsOn: BUILDS_ON[name],
    dependencies: dependenciesOf(`packages/${name}`),
    sources: Object.fromEntries(sourcesOf(name).map(read)),
  }
}

const packages = Object.fromEntries(SHIPPED.map((name) => [name, readPackage(name)]))
const problems = layoutProblems(packages, dependenciesOf('.'))
const [[largest, share]] = sharesOf(packages)
console.log(
  problems.join('\n') ||
    `Imports run one way. The largest package, ${largest}, holds ${Math.round(100 * share)}% of the source.`,
)
process.exitCode = problems.length > 0 ? 1 : 0
