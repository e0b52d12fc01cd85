// The rules of the layout that docs/architecture.md describes.
import { posix } from 'node:path'
import { parseSync, Visitor } from 'rolldown/utils'
import { parseSpecifier } from './packages.mjs'

/** "About a fifth". A package that outgrows it has more than one job. */
const MAX_SHARE = 0.21
/** The packages that are built on the public API, as a user's program is. */
const API_USERS = ['cli', 'ui']
/** The one module through which each of those may use more than that API and `model`. */
const INTERNALS = 'engine/internals.ts'
/** The source text of each function whose first argument names a module. */
const LOADER = /^(?:(?:require|createRequire\(.*\))(?:\.resolve)?|import\.meta\.resolve)$/s

/**
 * Every breach of the rules, as a sentence. `packages` gives each package's `buildsOn`, its `dependencies` and its
 * `sources` by path. `shipped` are the dependencies of the root package, which delivers them all. Both
 * kinds of dependencies include the aliases under `imports`.
 */
export function layoutProblems(packages, shipped) {
  const names = Object.keys(packages)
  const buildsOn = new Map(names.map((name) => [name, packages[name].buildsOn]))
  return [
    ...circlesIn(buildsOn).map((circle) => `The packages ${circle} import each other.`),
    ...names.flatMap((name) => {
      const { sources, dependencies } = packages[name]
      const imports = Object.entries(sources).flatMap(([file, code]) => importsIn(file, code))
      const allowed = { packages: reachable(buildsOn, name), dependencies, shipped }
      return [
        ...imports.flatMap((each) => importProblems(name, each, allowed)),
        ...folderCircles(name, imports),
      ]
    }),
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

/** The imports of one file. Those of types count too: a reader has to follow them just the same. */
function importsIn(file, code) {
  const imports = []
  const add = (node, isWildcard = false) => {
    const specifier = node.quasis?.length === 1 ? node.quasis[0].value.cooked : node.value
    const sibling = specifier?.startsWith('.') ? posix.join(posix.dirname(file), specifier) : undefined
    imports.push({ file, specifier, sibling, isWildcard })
  }
  const addSource = ({ source }) => source && add(source)
  const { program, errors } = parseSync(file, code)
  if (errors.length > 0) throw new Error(`Cannot parse ${file}: ${errors[0].message}`)
  new Visitor({
    ImportDeclaration: addSource,
    ImportExpression: addSource,
    TSImportType: addSource,
    ExportNamedDeclaration: addSource,
    ExportAllDeclaration: ({ source }) => add(source, true),
    TSExternalModuleReference: ({ expression }) => add(expression),
    CallExpression({ callee, arguments: [first] }) {
      // The bundle has no module of ours to `require`, so a computed name here is that of a library's file.
      const isWritten = typeof first?.value === 'string' || first?.quasis?.length === 1
      if (isWritten && LOADER.test(code.slice(callee.start, callee.end))) add(first)
    },
  }).visit(program)
  return imports
}

function importProblems(name, { file, specifier, sibling, isWildcard }, { packages, dependencies, shipped }) {
  const problem = (words) => `packages/${name}/src/${file}: the import of '${specifier ?? '…'}' ${words}.`
  if (specifier === undefined) return problem('must name its module in plain text, or it cannot be checked')
  if (specifier.startsWith('node:') || specifier === 'firnlake/package.json') return []
  if ((sibling ?? specifier).split('/').includes('..')) return problem('reaches outside its package')
  if (isWildcard) return problem('makes a barrel. Import each name from the module that has it')
  const ours = parseSpecifier(specifier)
  const isPublicApi = specifier === '@firnlake/firnlake'
  if (!isPublicApi && /(^|\/)index(\.js)?$/.test(sibling ?? ours?.module ?? ''))
    return problem('must name the module that it uses, since index.ts is only for users')
  if (sibling) return []
  if (ours && !packages.has(ours.name)) return problem('runs against the direction of imports')
  const isInternal = ours && !isPublicApi && !['model', ...API_USERS].includes(ours.name)
  if (API_USERS.includes(name) && isInternal && file !== INTERNALS)
    return problem(`is not of the public API. Use '@firnlake/firnlake', or else go through ${INTERNALS}`)
  const [library] = specifier.match(/^(@[^/]+\/)?[^/]*/)
  if (!Object.hasOwn(dependencies, library)) return problem('is missing from its package.json')
  // An alias such as `#worker` leads to another path in the bundle than in its own package.
  if (library.startsWith('#')) return shipped[library] ? [] : problem('is missing from the root package.json')
  if (ours || shipped[library] === dependencies[library]) return []
  return problem(`must be "${dependencies[library]}" in the root package.json too`)
}

/**
 * Circles between folders, by two readings. In the first, the files directly in a folder are apart from its subfolders,
 * which finds a folder and its child. In the second, `x/p/a.ts` importing `y/b.ts` is `x` importing `y`.
 */
function folderCircles(name, imports) {
  const [direct, whole] = [new Map(), new Map()]
  const link = (graph, from, to) => graph.set(from, [...(graph.get(from) ?? []), to])
  for (const { file, sibling } of imports.filter(({ sibling }) => sibling)) {
    const [from, to] = [file, sibling].map((path) => posix.dirname(`src/${path}`).split('/'))
    const parting = from.findIndex((folder, depth) => folder !== to[depth])
    if (parting >= 0 || to.length > from.length) link(direct, from.join('/'), to.join('/'))
    if (parting >= 0 && parting < to.length)
      link(whole, ...[from, to].map((path) => path.slice(0, parting + 1).join('/')))
  }
  const circles = new Set([...circlesIn(direct), ...circlesIn(whole)])
  return Array.from(circles, (circle) => `In packages/${name}, the folders ${circle} import each other.`)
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
