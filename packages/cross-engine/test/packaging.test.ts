import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { peerHome, ROOT } from '@firnlake/testkit/servers/places'
import { beforeAll, describe, expect, test } from 'vitest'
import { samplesOf } from './support/docs.js'
import { emptyProject } from './support/empty-project.js'
import { startUi } from './support/ui-command.js'
import { sharedWarehouse } from './support/warehouse.js'

const INSTALL_TIMEOUT = 900_000
const GIT_URL = `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}`
/** npm 12 runs no dependency's install script. */
const NEWEST = 'the newest Node.js with npm 12'

const { folder: scratch } = sharedWarehouse()
const project = (name, node = 'this Node.js') =>
  node === NEWEST
    ? emptyProject(join(scratch, name), peerHome('node'), join(scratch, 'prebuilds'), [
        join(scratch, 'npm/node_modules/.bin'),
      ])
    : emptyProject(join(scratch, name), dirname(dirname(process.execPath)), join(scratch, 'prebuilds'))
const tool = (name) => join(ROOT, 'packages/cross-engine/node_modules/.bin', name)
const tarball = (name) =>
  join(
    scratch,
    readdirSync(scratch).find((file) => new RegExp(`^${name}-\\d`).test(file)),
  )

beforeAll(async () => {
  const { run, shareAddon } = project('packing')
  // The build is there already, and other test files are using it. The git URL starts from nothing.
  await run('npm', 'pack', ROOT, '--ignore-scripts', '--pack-destination', scratch)
  await run('npm', '--prefix', ROOT, 'run', 'pack:core', '--', '--pack-destination', scratch)
  await shareAddon(ROOT)
  const newest = project('npm', NEWEST)
  await newest.install('npm@12')
  expect(await newest.run('npm', '--version')).toMatch(/^12\./)
}, INSTALL_TIMEOUT)

const roundTrip = (warehouse) => `
async function main() {
  const catalog = await openCatalog('${warehouse}')
  const table = await catalog.createTable('db.events', { schema: { id: 'int', note: 'string' } })
  await table.append([{ id: 1, note: 'one' }, { id: 2, note: 'two' }])
  console.log(JSON.stringify(await table.scan({ where: sql\`id = \${2}\` }).toArray()))
  await catalog.close()
}
main()
`

// The expected errors prove that the types are real: with `any` in their place, the compiler would object.
const TYPED_PROGRAM = `
import { FirnlakeError, openCatalog, type Table } from 'firnlake'

const catalog = await openCatalog('typed')
const table = await catalog.createTable('db.events', { schema: { id: 'long not null', note: 'string' } })
const typed: Table<{ id: bigint; note: string | null }> = table
const { snapshotId } = await typed.append([{ id: 1n }])
export const id: bigint | null = snapshotId
export const rows: number = (await table.scan().toArrow()).numRows
// @ts-expect-error
await table.append([{ id: true }])
// @ts-expect-error
table.scan({ select: ['missing'] })
// @ts-expect-error
export const isOurs = (error: FirnlakeError) => error.code === 'NO_SUCH_CODE'
`

// Enough for the worker threads, whose files must have been shipped, and which must not keep the process alive.
const LARGE_PROGRAM = `
import { openCatalog } from 'firnlake'

const catalog = await openCatalog('large')
const table = await catalog.createTable('db.t', { schema: { id: 'int', tags: { list: 'string' } } })
await table.append(Array.from({ length: 100_000 }, (_, id) => ({ id, tags: [String(id).padEnd(40)] })))
console.log(String((await table.scan().toArrow()).numRows))
`

describe.each(
  ['this Node.js', NEWEST].flatMap((node) => ['a tarball', 'a git URL'].map((source) => [node, source])),
)('on %s, installed from %s', (node, source) => {
  const { folder, run, write, install, compile } = project(`${node} ${source}`.replace(/\W/g, '-'), node)

  beforeAll(
    () => (source === 'a tarball' ? install(tarball('firnlake')) : install('--allow-git=root', GIT_URL)),
    INSTALL_TIMEOUT,
  )

  test.each([
    ['import', 'main.mjs', "import { openCatalog, sql } from 'firnlake'"],
    ['require', 'main.cjs', "const { openCatalog, sql } = require('firnlake')"],
  ])('%s gives a working library', async (style, file, header) => {
    write(file, header + roundTrip(style))
    expect(JSON.parse(await run('node', file))).toEqual([{ id: 2, note: 'two' }])
  })

  test('the types compile strict programs of both kinds, which run', async () => {
    write('typed.mts', TYPED_PROGRAM)
    write('typed.cts', `import { openCatalog, sql } from 'firnlake'${roundTrip('typed-required')}`)
    await compile(['typed.mts', 'typed.cts'])
    expect(JSON.parse(await run('node', 'typed.cjs'))).toEqual([{ id: 2, note: 'two' }])
  })

  test('the firnlake command changes a table, queries it on DuckDB, and reads it', async () => {
    const firnlake = (...args) => run(join(folder, 'node_modules/.bin/firnlake'), ...args)
    const script = 'CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2); SELECT max(id) AS id FROM t'
    expect(await firnlake('sql', script, '--format', 'csv')).toMatch(/id\n2\n$/)
    expect(await firnlake('scan', 't', '--format', 'csv')).toBe('id\n1\n2\n')
  })

  test('firnlake ui serves its built page, whose libraries have their licences beside it', async () => {
    const home = join(folder, 'node_modules/firnlake')
    await run(
      'node',
      join(home, 'dist/cli/main.js'),
      '--catalog',
      'viewed',
      'sql',
      'CREATE TABLE db.t (id INT)',
    )
    const command = [
      (await run('node', '--print', 'process.execPath')).trim(),
      join(home, 'dist/cli/main.js'),
    ]
    const { url, origin, token } = await startUi(join(folder, 'viewed'), [], command)
    const assets = (await (await fetch(url)).text()).match(/\/assets\/[\w.]+/g)
    const statuses = await Promise.all(assets.map(async (path) => (await fetch(origin + path)).status))
    expect(statuses).toEqual([200, 200, 200])
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    const answer = await fetch(`${origin}/api/warehouse`, { method: 'POST', headers, body: '{}' })
    expect((await answer.json()).tables).toEqual(['db.t'])
    expect(readFileSync(join(home, 'dist/ui/page/LICENSES.txt'), 'utf8')).toMatch(
      /^react-dom .*\n\nMIT License/m,
    )
  })

  test('large nested rows are written and read, and the process then ends by itself', async () => {
    write('large.mjs', LARGE_PROGRAM)
    expect(await run('node', 'large.mjs')).toBe('100000\n')
  })

  test('every native library has its binary', async () => {
    const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
    // Some codecs have a slower stand-in, which would hide that their library does not load.
    const imports = Object.keys(dependencies).map((name) => `await import('${name}')\n`)
    write('libraries.mjs', `${imports.join('')}console.log('loaded')`)
    expect(await run('node', 'libraries.mjs')).toBe('loaded\n')
  })

  test('the package holds the build and no sources or tests', () => {
    const entries = readdirSync(join(folder, 'node_modules', 'firnlake'))
    expect(entries.filter((entry) => entry !== 'node_modules').sort()).toEqual([
      'LICENSE',
      'README.md',
      'dist',
      'package.json',
    ])
  })
})

// On a later Node.js, the first install gets the driver that brings its binary.
test.runIf(process.versions.node.startsWith('20.'))(
  'a SQLite driver without a binary for this Node.js is named as the cause, and the remedy works',
  { timeout: INSTALL_TIMEOUT },
  async () => {
    async function expectRemedy({ run }, cause) {
      const failure = await run('node', 'main.mjs').catch((error) => error.message)
      expect(failure).toContain(cause)
      await run('sh', '-c', /, run: (npm .*)/.exec(failure)[1])
      expect(JSON.parse(await run('node', 'main.mjs'))).toEqual([{ id: 2, note: 'two' }])
    }
    const program = (warehouse) => `import { openCatalog, sql } from 'firnlake'${roundTrip(warehouse)}`

    const before = project('no-binary')
    before.write('.npmrc', 'ignore-scripts=true')
    before.write('main.mjs', program('before'))
    await before.install(tarball('firnlake'))
    await expectRemedy(before, 'its install script has not run')

    const upgraded = project('no-binary', NEWEST)
    upgraded.write('main.mjs', program('upgraded'))
    await expectRemedy(upgraded, 'installed for another version of Node.js')
  },
)

test.each(['firnlake', 'firnlake-format', 'firnlake-catalog', 'firnlake-planner'])(
  'the exports and types of %s pass the linters',
  async (name) => {
    const { run } = project(`lint-${name}`)
    expect(await run(tool('publint'), '--strict', tarball(name))).toContain('All good')
    // The packages are ES modules, which every Node.js that they support can also `require`.
    const report = await run(
      tool('attw'),
      tarball(name),
      '--no-definitely-typed',
      '--ignore-rules',
      'cjs-resolves-to-esm',
    )
    expect(report).toContain('No problems found')
  },
)

test('each core package works alone, as the docs show', { timeout: INSTALL_TIMEOUT }, async () => {
  const samples = samplesOf('docs/core-packages.md', 'js')
  const packagesOf = (code) => Array.from(code.matchAll(/'@firnlake\/(\w+)'/g), ([, name]) => name)
  expect(samples.map(packagesOf)).toEqual([['catalog', 'format'], ['format'], ['format', 'planner']])
  let pointer = ''
  for (const [index, code] of samples.entries()) {
    const { folder, run, write, install, compile } = project(`core-${index}`)
    await install(...packagesOf(code).map((name) => tarball(`firnlake-${name}`)))
    expect(readdirSync(join(folder, 'node_modules'))).not.toContain('apache-arrow')
    write('pointer.txt', pointer)
    write('main.mts', code)
    await compile(['main.mts'], { types: ['node'], typeRoots: [join(ROOT, 'node_modules/@types')] })
    expect(await run('node', 'main.mjs')).toBe(/console\.log.* \/\/ (.*\n)/.exec(code)[1])
    pointer = readFileSync(join(folder, 'pointer.txt'), 'utf8')
  }
})
