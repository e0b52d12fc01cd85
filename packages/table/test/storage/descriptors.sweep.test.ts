import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, test } from 'vitest'

const CROWD = fileURLToPath(new URL('../support/crowd.mjs', import.meta.url))

test.skipIf(process.platform === 'win32').each([
  ['iceberg', 1],
  ['iceberg', 300],
  ['delta', 1],
  ['delta', 300],
])(
  '300 appends, scans or deletes at once fit in 256 descriptors: %s, %i tables',
  async (format, tables) => {
    const command = [process.execPath, CROWD, tempFolder(), format, String(tables)]
    const { stdout } = await promisify(execFile)('sh', ['-c', 'ulimit -n 256 && exec "$@"', 'sh', ...command])
    expect(JSON.parse(stdout)).toEqual({ appended: 300, read: 300, left: 0 })
  },
  120_000,
)
