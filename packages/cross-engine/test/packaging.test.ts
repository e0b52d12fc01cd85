import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'

const ROOT = fileURLToPath(new URL('../../..', import.meta.url))
const INSTALL_TIMEOUT = 900_000

const scratch = mkdtempSync(join(tmpdir(), 'firnlake-packaging-'))
const prebuilds = join(scratch, 'prebuilds')
afterAll(() => rmSync(scratch, { recursive: true, force: true }))

// Test runners put the checkout's packages on these paths, where they would stand in for missing ones.
const env = {
  ...process.env,
  NODE_PATH: '',
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.startsWith(join(ROOT, 'node_modules')))
    .join(delimiter),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_better_sqlite3_local_prebuilds: prebuilds,
}

function run(cwd, command, ...args) {
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    )
  })
}

/** Packs a clone of HEAD, because packing rebuilds the `dist/` that other test files are using. */
async function packTarball() {
  const clone = join(scratch, 'clone')
  await run(scratch, 'git', 'clone', '--quiet', ROOT, clone)
  await run(clone, 'npm', 'install', '--ignore-scripts')
  await run(clone, 'npm', 'pack', '--pack-destination', scratch)
  const tarball = readdirSync(scratch).find((name) => name.endsWith('.tgz'))
  return join(scratch, tarball)
}

/** Offers a project's SQLite addon to later installs as a prebuilt binary, which saves minutes of compiling. */
async function shareAddon(project) {
  const home = join(project, 'node_modules', 'better-sqlite3')
  const { version } = JSON.parse(readFileSync(join(home, 'package.json'), 'utf8'))
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}`
  mkdirSync(prebuilds, { recursive: true })
  await run(home, 'tar', '-czf', join(prebuilds, `${name}.tar.gz`), 'build/Release/better_sqlite3.node')
}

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

describe.each([
  ['a tarball', 'from-tarball', packTarball],
  ['a git URL', 'from-git', () => `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}`],
])('installed from %s', (_source, name, specifier) => {
  const project = join(scratch, name)
  const write = (file, text) => writeFileSync(join(project, file), text)

  beforeAll(async () => {
    mkdirSync(project)
    write('package.json', JSON.stringify({ name, private: true }))
    await run(project, 'npm', 'install', await specifier())
    await shareAddon(project)
  }, INSTALL_TIMEOUT)

  test.each([
    ['import', 'main.mjs', "import { openCatalog, sql } from 'firnlake'"],
    ['require', 'main.cjs', "const { openCatalog, sql } = require('firnlake')"],
  ])('%s gives a working library', async (style, file, header) => {
    write(file, header + roundTrip(style))
    expect(JSON.parse(await run(project, process.execPath, file))).toEqual([{ id: 2, note: 'two' }])
  })

  test('the types compile a strict program', async () => {
    const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', noEmit: true }
    write('typed.mts', TYPED_PROGRAM)
    write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['typed.mts'] }))
    expect(await run(project, join(ROOT, 'node_modules', '.bin', 'tsc'), '--project', '.')).toBe('')
  })

  test('the firnlake command reads a table', async () => {
    write('fill.mjs', `import { openCatalog, sql } from 'firnlake'${roundTrip('warehouse')}`)
    await run(project, process.execPath, 'fill.mjs')
    const command = join(project, 'node_modules', '.bin', 'firnlake')
    const output = await run(project, command, 'scan', 'db.events', '--format', 'csv')
    expect(output).toBe('id,note\n1,one\n2,two\n')
  })

  test('a query runs on DuckDB', async () => {
    write(
      'query.mjs',
      `import { openCatalog } from 'firnlake'
      const catalog = await openCatalog('queried')
      const result = await catalog.sql('CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2); SELECT max(id) AS id FROM t')
      console.log(JSON.stringify(result.toArray()))
      await catalog.close()`,
    )
    expect(JSON.parse(await run(project, process.execPath, 'query.mjs'))).toEqual([{ id: 2 }])
  })

  test('the package holds the build and no sources or tests', () => {
    const entries = readdirSync(join(project, 'node_modules', 'firnlake'))
    expect(entries.filter((entry) => !['README.md', 'node_modules'].includes(entry)).sort()).toEqual([
      'LICENSE',
      'dist',
      'package.json',
    ])
  })
})
