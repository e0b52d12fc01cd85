// The rules of the layout that docs/architecture.md describes.
import { posix } from 'node:path'
import { parseSpecifier } from './packages.mjs'

/** "About a fifth". A package that outgrows it has more than one job. */
const MAX_SHARE = 0.21
const IMPORT = /(?:^(?:import|export|\})[^'\n]*\bfrom |^import |\b(?:import|require|import\.meta\.url\))\()'([^']+)'/gm

/**
 * Every breach of the rules, as a sentence. `packages` gives each package's `buildsOn`, its `dependencies` and its
 * `sources` by path. `shipped` are the dependencies of the root package, which delivers them all.
 */
export function layoutProblems(packages, shipped) {
  const names = Object.keys(packages)
  const buildsOn = new Map(names.map((name) => [name, packages[name].buildsOn]))
  return [
    ...circlesIn(buildsOn).map((circle) => `The packages ${circle} import each other.`),
    ...names.flatMap((name) => importProblems(name, packages[name], reachable(buildsOn, name), shipped)),
    ...names.flatMap((name) => folderCircles(name, packages[name].sources)),
    ...sharesOf(packages)
      .filter(([, share]) => share > MAX_SHARE)
      .map(([name, share]) => `${name} holds ${Math.round(100 * share)}% of the source. Split it.`),
  ]
}

/** Each package with its share of the source's lines, largest first. */
export function sharesOf(packages) {
  const lines = Object.entries(packages).map(([name, { sources }]) => [
    name,
    Object.values(sources).join('').split('\n').length - 1,
  ])
  const total = lines.reduce((sum, [, count]) => sum + count, 0)
  return lines.map(([name, count]) => [name, count / total]).sort((a, b) => b[1] - a[1])
}

/** Imports of types count too: a reader has to follow them just the same. */
function importsIn(sources) {
  return Object.entries(sources).flatMap(([file, code]) =>
    Array.from(code.matchAll(IMPORT), ([, specifier]) => ({
      file,
      specifier,
      sibling: specifier.startsWith('.') ? posix.join(posix.dirname(file), specifier) : undefined,
    })),
  )
}

function importProblems(name, { sources, dependencies }, mayImport, shipped) {
  function problemWith({ specifier, sibling }) {
    if (specifier.startsWith('node:') || specifier === 'firnlake/package.json') return undefined
    if (sibling?.startsWith('..')) return 'reaches outside its package'
    const ours = parseSpecifier(specifier)
    const isEntry = sibling === 'index.js' || (ours?.module === 'index' && ours.name !== 'firnlake')
    if (isEntry) return 'must name the module that it uses, since index.ts is only for users'
    if (sibling) return undefined
    if (ours && !mayImport.has(ours.name)) return 'runs against the direction of imports'
    const [library] = specifier.match(/^(@[^/]+\/)?[^/]+/)
    if (!dependencies[library]) return 'is missing from its package.json'
    if (ours || shipped[library] === dependencies[library]) return undefined
    return `must be "${dependencies[library]}" in the root package.json too`
  }
  return importsIn(sources).flatMap((each) => {
    const problem = problemWith(each)
    return problem ? `packages/${name}/src/${each.file}: the import of '${each.specifier}' ${problem}.` : []
  })
}

/** The files directly in a folder are one node, apart from those in its subfolders. */
function folderCircles(name, sources) {
  const graph = new Map()
  for (const { file, sibling } of importsIn(sources).filter(({ sibling }) => sibling)) {
    const [from, to] = [file, sibling].map((path) => posix.dirname(`src/${path}`))
    if (from !== to) graph.set(from, [...(graph.get(from) ?? []), to])
  }
  return circlesIn(graph).map((circle) => `In packages/${name}, the folders ${circle} import each other.`)
}

function reachable(graph, start) {
  const found = new Set(graph.get(start))
  for (const node of found) for (const next of graph.get(node) ?? []) found.add(next)
  return found
}

function circlesIn(graph) {
  const circleOf = (node) => [...reachable(graph, node)].filter((other) => reachable(graph, other).has(node))
  return [...new Set(Array.from(graph.keys(), (node) => circleOf(node).sort().join(', ')))].filter(Boolean)
}
