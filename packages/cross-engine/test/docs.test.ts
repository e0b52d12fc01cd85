import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { startMinio } from './support/minio.js'
import { startPostgres } from './support/postgres.js'
import { sharedWarehouse } from './support/warehouse.js'

const root = fileURLToPath(new URL('../../..', import.meta.url))
const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)]
const textOf = (page) => readFileSync(join(root, page), 'utf8')
const codeOf = (page) =>
  Array.from(textOf(page).matchAll(/^```js\n(.*?)^```/gms), (match) => match[1]).join('')
const { folder } = sharedWarehouse()

test.each(pages.filter(codeOf))('the examples of %s run, one after another', async (page) => {
  const cwd = join(folder, page)
  mkdirSync(join(cwd, 'node_modules'), { recursive: true })
  symlinkSync(root, join(cwd, 'node_modules', 'firnlake'))
  writeFileSync(join(cwd, 'page.mjs'), codeOf(page))
  const env = { ...process.env }
  if (codeOf(page).includes('DATABASE_URL')) {
    const postgres = await startPostgres()
    onTestFinished(postgres.stop)
    env.DATABASE_URL = await postgres.newDatabase()
  }
  if (codeOf(page).includes('S3_ENDPOINT')) {
    const { endpoint, properties, client, stop } = await startMinio()
    onTestFinished(stop)
    await client.createBucket({ Bucket: 'lake' })
    env.S3_ENDPOINT = endpoint
    env.S3_KEY = properties['s3.access-key-id']
    env.S3_SECRET = properties['s3.secret-access-key']
  }
  expect((await promisify(execFile)(process.execPath, ['page.mjs'], { cwd, env })).stderr).toBe('')
})

test.each(pages)('the links of %s lead somewhere', (page) => {
  const anchorsOf = (target) =>
    Array.from(textOf(target).matchAll(/^#+ (.*)/gm), (match) => match[1].toLowerCase().replaceAll(' ', '-'))
  const broken = Array.from(textOf(page).matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)).filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})

test('every error code is documented', () => {
  const codes = Array.from(
    textOf('packages/format/src/errors.ts').matchAll(/\| '(\w+)'/g),
    (match) => match[1],
  )
  expect(codes).toContain('COMMIT_CONFLICT')
  expect(codes.filter((code) => !textOf('docs/errors.md').includes(`\`${code}\``))).toEqual([])
})
