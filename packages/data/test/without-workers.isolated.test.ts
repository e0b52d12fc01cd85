import { expect, test, vi } from 'vitest'
import { times, writeFiles } from './support/files.js'

vi.mock('node:worker_threads', () => ({
  Worker: class {
    constructor() {
      throw new Error('Access to this API has been restricted')
    }
  },
}))

test('a process that may start no worker still writes and reads a large file', async () => {
  const rows = times(3000, (i) => ({ c: `${i}`.repeat(300) }))
  const properties = { 'write.parquet.compression-codec': 'gzip' }
  const { read } = await writeFiles({ c: 'string' }, rows, { properties })
  expect((await read()).rows).toEqual(rows)
})
