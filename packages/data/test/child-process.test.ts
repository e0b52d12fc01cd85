import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { ROOT } from '@firnlake/testkit/servers/places'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { times, writeFiles } from './support/files.js'

// Workers and native libraries, as a program meets them that runs the build.

const BUNDLE = 'dist/firnlake/index.js'
const STRUCT = { type: 'struct', fields: [{ id: 9, name: 'e', required: false, type: 'string' }] }
const PERMISSION = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission'

/** Reads a large nested column in a process of its own, which reports once it has nothing left to do. */
async function readInChild(entry, codec, flags = []) {
  const rows = times(3000, (i) => ({ c: { e: `${i}`.repeat(300) } }))
  const properties = { 'write.parquet.compression-codec': codec }
  const { file } = await writeFiles({ c: STRUCT }, rows, { properties })
  const program = `
    import { readParquet } from '${pathToFileURL(join(ROOT, entry))}'
    const report = { rows: 0, liveWorkers: 0 }
    process.on('worker', (worker) => {
      report.liveWorkers++
      worker.on('exit', () => report.liveWorkers--)
    })
    process.once('beforeExit', () => console.log(JSON.stringify(report)))
    try {
      for await (const batch of await readParquet(process.argv[1])) report.rows += batch.numRows
    } catch ({ code, message }) {
      report.error = { code, message }
    }`
  const args = [...flags, '--input-type=module', '--eval', program, file.path]
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout)
}

sampled(test, [BUNDLE]).each([BUNDLE, 'packages/firnlake/dist/index.js'])(
  '%s finds its worker, which does not keep the process alive',
  async (entry) => {
    expect(await readInChild(entry, 'zstd')).toEqual({ rows: 3000, liveWorkers: 1 })
  },
)

test('a process that is denied workers and addons reads gzip on its own thread', async () => {
  expect(await readInChild(BUNDLE, 'gzip', [PERMISSION, '--allow-fs-read=*'])).toEqual({
    rows: 3000,
    liveWorkers: 0,
  })
})

sampled(test, ['zstd']).each([
  ['zstd', '@toondepauw/node-zstd'],
  ['snappy', 'snappy'],
  ['lz4', 'lz4-napi'],
])('%s without its native library is an error that names the library', async (codec, library) => {
  expect((await readInChild(BUNDLE, codec, ['--no-addons'])).error).toEqual({
    code: 'UNSUPPORTED_FEATURE',
    message: expect.stringMatching(`library ${library}, which did not load .* Install firnlake again`),
  })
})
