import { describe, expect, test } from 'vitest'
import { layoutProblems } from '../../../scripts/layout-rules.mjs'

const BUILDS_ON = {
  model: [],
  format: ['model'],
  data: ['model'],
  table: ['format', 'data'],
  sql: ['table'],
  firnlake: ['sql'],
  cli: ['firnlake'],
}
const OURS = Object.fromEntries(Object.keys(BUILDS_ON).map((name) => [`@firnlake/${name}`, 'workspace:*']))
const LIBRARIES = { uuid: '^1.0.0', '@scope/library': '^2.0.0' }

/** The problems of seven sound packages of 100 lines each, once `changes` have been made to some of them. */
function problemsWith(changes, shipped = LIBRARIES) {
  const packages = Object.entries(BUILDS_ON).map(([name, buildsOn]) => [
    name,
    {
      buildsOn,
      dependencies: { ...OURS, ...LIBRARIES },
      ...changes[name],
      sources: { 'filler.ts': '\n'.repeat(100), ...changes[name]?.sources },
    },
  ])
  return layoutProblems(Object.fromEntries(packages), shipped)
}

const problemsIn = (name, sources) => problemsWith({ [name]: { sources } })
const importing = (specifier) => `import { a } from '${specifier}'`
const only = (words) => [expect.stringContaining(words)]

/** Each way to name a module, which is written here as `MODULE`. */
const FORMS = [
  "import { a } from 'MODULE'",
  'import a from "MODULE"',
  "import * as a from 'MODULE'",
  "import 'MODULE'",
  "import type { A } from 'MODULE'",
  "import {\n  a, // it's here\n  b,\n} from 'MODULE'",
  "const a = 1; import { b } from 'MODULE'",
  "export { a } from 'MODULE'",
  "export type { A } from 'MODULE'",
  "const load = async () => (await import('MODULE')).a",
  "const load = () =>\n  import(\n    'MODULE'\n  )",
  'const load = () => import(`MODULE`)',
  "type A = import('MODULE').A",
  "let a: typeof import('MODULE')",
  "import a = require('MODULE')",
  "const a = require('MODULE')",
  "const a = require.resolve('MODULE')",
  "const a = createRequire(import.meta.url)('MODULE')",
  "const a = createRequire(import.meta.url).resolve('MODULE')",
  "const a = import.meta.resolve('MODULE')",
  "// Text before it, such as é or 😀, moves nothing.\nconst a = require('MODULE')",
]

test('a sound layout has no problems', () => {
  expect(
    problemsIn('sql', {
      'session.ts': ['./query/run.js', 'node:fs', 'uuid', '@scope/library/part'].map(importing).join('\n'),
      'query/run.ts': ['./plan.js', '../syntax/tokens.js', '@firnlake/table/scan'].map(importing).join('\n'),
      'syntax/tokens.ts': importing('@firnlake/model/errors'),
    }),
  ).toEqual([])
})

describe('finding imports', () => {
  test.each(FORMS)('%j is seen by the rules for packages and for folders', (form) => {
    expect(problemsIn('model', { 'a.ts': form.replace('MODULE', '@firnlake/table/scan') })).toEqual([
      "packages/model/src/a.ts: the import of '@firnlake/table/scan' runs against the direction of imports.",
    ])
    expect(
      problemsIn('table', {
        'a/a.ts': importing('../b/b.js'),
        'b/b.ts': form.replace('MODULE', '../a/a.js'),
      }),
    ).toEqual(['In packages/table, the folders src/a, src/b import each other.'])
  })

  test.each([
    "// Write import('left-pad') to load it.",
    "const example = `\nimport { pad } from 'left-pad'\n`",
    "confinement.require('left-pad')",
  ])('%j is no import', (code) => {
    expect(problemsIn('model', { 'a.ts': code })).toEqual([])
  })

  test.each(['import(name)', "import('./' + name)"])('%s cannot be checked, and is refused', (code) => {
    expect(problemsIn('model', { 'a.ts': code })).toEqual(only('must name its module in plain text'))
  })

  test('a file that cannot be parsed does not pass', () => {
    expect(() => problemsIn('model', { 'a.ts': 'import {' })).toThrow('Cannot parse a.ts')
  })
})

describe('circles', () => {
  test('of packages', () => {
    expect(problemsWith({ model: { buildsOn: ['table'] } })).toEqual([
      'The packages data, format, model, table import each other.',
    ])
  })

  test('of three folders, which leaves out a folder that only leads into it', () => {
    const sources = {
      'a/a.ts': importing('../b/b.js'),
      'b/b.ts': importing('../c/c.js'),
      'c/c.ts': importing('../a/other.js'),
      'd/d.ts': importing('../a/a.js'),
    }
    expect(problemsIn('table', sources)).toEqual(only('the folders src/a, src/b, src/c import each other'))
  })

  test.each([
    ['', 'src, src/child'],
    ['parent/', 'src/parent, src/parent/child'],
  ])('of the folder src/%s and its child', (parent, circle) => {
    const down = { [`${parent}a.ts`]: importing('./child/b.js') }
    const up = { [`${parent}child/b.ts`]: importing('../c.js') }
    expect([problemsIn('table', down), problemsIn('table', up)]).toEqual([[], []])
    expect(problemsIn('table', { ...down, ...up })).toEqual(only(`the folders ${circle} import each other`))
  })

  test('that passes through two subfolders of one folder', () => {
    const sources = { 'x/p/a.ts': importing('../../y/b.js'), 'y/b.ts': importing('../x/q/c.js') }
    expect(problemsIn('table', sources)).toEqual(only('the folders src/x, src/y import each other'))
  })
})

test.each([
  ['@firnlake/data/arrow', 'runs against the direction of imports'],
  ['@firnlake/format/own-module', 'runs against the direction of imports'],
  ['@firnlake/firnlake', 'runs against the direction of imports'],
  ['@firnlake/testkit/fixtures', 'runs against the direction of imports'],
  ['../../../table/src/scan.js', 'reaches outside its package'],
  ['@firnlake/model/../table/scan', 'reaches outside its package'],
  ['@firnlake/model', 'must name the module that it uses'],
  ['@firnlake/model/index', 'must name the module that it uses'],
  ['@firnlake/model/schema/index', 'must name the module that it uses'],
  ['../index.js', 'must name the module that it uses'],
  ['./index.js', 'must name the module that it uses'],
  ['left-pad', 'is missing from its package.json'],
  ['@scope/other', 'is missing from its package.json'],
  ['constructor', 'is missing from its package.json'],
  ['fs', 'is missing from its package.json'],
])('in format, an import of %s %s', (specifier, problem) => {
  expect(problemsIn('format', { 'folder/a.ts': importing(specifier) })).toEqual(only(problem))
})

test('export * is a barrel', () => {
  expect(problemsIn('format', { 'all.ts': "export * from './a.js'" })).toEqual(only('makes a barrel'))
})

test('a package of ours must be declared too', () => {
  const sources = { 'a.ts': importing('@firnlake/model/errors') }
  expect(problemsWith({ format: { sources, dependencies: {} } })).toEqual(
    only('is missing from its package.json'),
  )
})

test.each([{}, { uuid: '^9.0.0' }])(
  'the root package must deliver the same library, and not %j',
  (shipped) => {
    expect(problemsWith({ model: { sources: { 'a.ts': importing('uuid') } } }, shipped)).toEqual(
      only('must be "^1.0.0" in the root package.json too'),
    )
  },
)

test('an alias must be declared by its package and by the root package', () => {
  const sources = { 'a.ts': "require.resolve('#worker')" }
  const declared = { data: { sources, dependencies: { '#worker': './dist/worker.js' } } }
  expect(problemsWith(declared, { '#worker': './dist/data/worker.js' })).toEqual([])
  expect(problemsWith(declared)).toEqual(only('is missing from the root package.json'))
  expect(problemsIn('data', sources)).toEqual(only('is missing from its package.json'))
})

test('a package may hold about a fifth of the source', () => {
  expect(problemsIn('table', { 'a.ts': '\n'.repeat(50) })).toEqual([])
  expect(problemsIn('table', { 'a.ts': '\n'.repeat(100) })).toEqual([
    'table holds 25% of the source. Split it.',
  ])
})

describe('the command', () => {
  test.each(['@firnlake/firnlake', '@firnlake/model/errors'])('may import %s anywhere', (specifier) => {
    expect(problemsIn('cli', { 'commands/scan.ts': importing(specifier) })).toEqual([])
  })

  test.each(['@firnlake/table/scan', '@firnlake/firnlake/open-catalog'])(
    'may import %s only in one module',
    (specifier) => {
      for (const code of FORMS.map((form) => form.replace('MODULE', specifier))) {
        expect(problemsIn('cli', { 'engine/internals.ts': code })).toEqual([])
        expect(problemsIn('cli', { 'engine/other.ts': code })).toEqual(only('is not of the public API'))
      }
    },
  )
})
