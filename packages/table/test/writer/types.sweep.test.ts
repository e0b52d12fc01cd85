import { spawnSync } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, test } from 'vitest'

const ROOT = fileURLToPath(new URL('../../../../', import.meta.url))

const DISPOSING = `
import { openCatalog, serveCatalog } from 'firnlake'

await using catalog = await openCatalog('./warehouse', { durable: false })
await using server = await serveCatalog(catalog, { port: 0 })
const events = await catalog.createTable('db.events', { schema: { id: 'long not null' } })
await using writer = events.writer()
await writer.write({ id: 1n }, { txn: { appId: 'app', version: 1 } })
await using view = await catalog.readView([events])
const id: bigint = (await view[0].scan().toArray())[0]!.id
// @ts-expect-error The column is a long.
const wrong = () => writer.write({ id: 'x' })
`

const STREAMING = `${DISPOSING}
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'

async function* rows() {
  yield { id: 2n }
}
await pipeline(Readable.from(rows()), writer)
await pipeline(rows(), writer)
await pipeline(rows, writer, { signal: new AbortController().signal })
await pipeline(rows(), writer.writable())
if ((await events.scan().count()) !== 5) throw new Error('Rows are missing.')
`

test.each([
  ["without Node's types", DISPOSING, []],
  ["with Node's streams", STREAMING, ['node']],
])(
  'a program whose lib lacks disposal compiles strictly and ends, %s',
  { timeout: 120_000 },
  (_, program, types) => {
    const cwd = tempFolder()
    mkdirSync(join(cwd, 'node_modules'))
    symlinkSync(ROOT, join(cwd, 'node_modules/firnlake'))
    writeFileSync(join(cwd, 'program.mts'), program)
    const typeRoots = [join(ROOT, 'node_modules/@types')]
    const compilerOptions = { strict: true, target: 'ES2022', module: 'NodeNext', types, typeRoots }
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['program.mts'] }))
    const run = (command, ...args) => spawnSync(command, args, { cwd, encoding: 'utf8' })
    expect(run(join(ROOT, 'node_modules/.bin/tsc'))).toMatchObject({ status: 0, stdout: '' })
    expect(run(process.execPath, 'program.mjs')).toMatchObject({ status: 0, stderr: '' })
  },
)
