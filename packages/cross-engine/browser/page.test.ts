import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openCatalog } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'
import { startUi } from '../test/support/ui-command.js'
import { cellsOf, commitRow, press, sees, useBrowser } from './support/browser.js'

const open = useBrowser()
const MARKUP = '<img src=x onerror=alert(1)>'

async function emptyWarehouse() {
  const folder = tempFolder()
  const catalog = await openCatalog(folder, { durable: false })
  onTestFinished(() => catalog.close())
  return { folder, catalog }
}

test('the token leaves the address, serves reloads and new tabs, and is asked for after a restart', async () => {
  const { folder } = await emptyWarehouse()
  const { page, origin, stop } = await open(folder)
  await sees(page, 'no tables yet')
  await page.setViewportSize({ width: 360, height: 640 })
  expect(await page.locator('.top').evaluate((bar) => bar.scrollWidth)).toBe(360)
  expect(page.url()).toBe(`${origin}/`)
  expect(await page.context().cookies()).toEqual([])
  const tab = await page.context().newPage()
  await tab.goto(`${origin}/timeline?table=db.missing`)
  await sees(tab.getByRole('alert'), 'db.missing')
  await tab.close()

  expect(await stop()).toBe(0)
  await sees(page, 'The server does not answer')
  const { url } = await startUi(folder, ['--port', new URL(origin).port])
  await page.getByLabel('Address or token').fill(url)
  await page.keyboard.press('Enter')
  await sees(page, 'no tables yet')
})

test('names, messages and values of any kind are shown as text', async () => {
  const { folder, catalog } = await emptyWarehouse()
  const name = `db.${MARKUP} 100%25 #?&/é`
  const schema = {
    [MARKUP]: 'string',
    n: 'long',
    x: 'double',
    d: 'decimal(38,2)',
    b: 'binary',
    at: 'timestamptz',
    m: { map: ['int', { list: 'string' }] },
  }
  const table = await catalog.createTable(name, { schema })
  const first = {
    n: 2n ** 63n - 1n,
    x: Number.NaN,
    d: '123456789012345678901234.50',
    b: Uint8Array.of(0, 255),
    at: '2024-03-10T01:02:03.456789Z',
    m: new Map([[1, ['a', null]]]),
  }
  const texts = [MARKUP, '', null, 'null', 'a\0\x1b\u202eb', 'x'.repeat(3_000_000)]
  const rows = texts.map((text, index) => ({ [MARKUP]: text, ...(index === 0 && first) }))
  await table.append(rows, { message: MARKUP, author: '<script>' })

  const { page } = await open(folder, { timezoneId: 'Asia/Kathmandu' })
  await page.getByRole('link', { name }).click()
  await sees(commitRow(page, MARKUP), 'GMT+5:45 · <script>')
  await page.getByRole('link', { name: 'Rows', exact: true }).click()
  await page.reload()
  await expect.poll(cellsOf(page, 'Rows')).toHaveLength(6)
  const cells = await cellsOf(page, 'Rows')()
  expect(cells[0]).toEqual([
    MARKUP,
    '9223372036854775807',
    'NaN',
    first.d,
    '00ff',
    '2024-03-10T01:02:03.456789+00:00',
    '[[1,["a",null]]]',
  ])
  expect(cells.slice(1, 5).map(([text]) => text)).toEqual(['empty', 'null', 'null', 'a␀␛⟨U+202E⟩b'])
  expect(await page.locator('tbody td:first-child .absent').allTextContents()).toEqual(['empty', 'null'])
  await page.getByRole('button', { name: 'xxx' }).click()
  await sees(page, 'the first 2,000 of 3,000,000 characters')
  expect(await page.locator('main img, main script').count()).toBe(0)
})

test('new tables and commits appear by themselves, beside a broken table and a slow one', async () => {
  const { folder, catalog } = await emptyWarehouse()
  const create = (name, format) =>
    catalog.createTable(name, { schema: { id: 'int' }, data: [{ id: 1 }], format })
  const { metadataLocation } = await (await create('db.broken')).describe()
  rmSync(fileURLToPath(metadataLocation))
  await create('db.slow')
  const { page } = await open(folder)
  await page.route(
    '**/api/health',
    (route) => route.request().postDataJSON().table === 'db.slow' || route.continue(),
  )
  await page.reload()
  await sees(page.getByRole('row', { name: 'db.broken' }), 'Cannot be read')

  const table = await create('db.young', 'delta')
  await sees(page.getByRole('row', { name: 'db.young' }), 'Healthy')
  expect(await page.getByRole('row', { name: 'db.slow' }).getByLabel('Loading').count()).toBe(2)
  await page.getByRole('link', { name: 'db.young' }).click()
  await expect.poll(cellsOf(page, 'Changed rows')).toEqual([['+', '1']])
  await table.append([{ id: 2 }], { message: 'Just now' })
  await sees(commitRow(page, 'Just now'), 'current')
  await sees(page, '2 rows now')
  // The commit that was being read stays.
  expect(await cellsOf(page, 'Changed rows')()).toEqual([['+', '1']])
  await page.getByRole('link', { name: 'Files' }).first().click()
  await sees(page, 'Delta Lake has no manifests')
})

test("another engine's commit that records no counts is shown as unknown, and is still compared", async () => {
  const { folder, catalog } = await emptyWarehouse()
  const table = await catalog.createTable('db.t', { schema: { id: 'int' }, format: 'delta' })
  await table.append([{ id: 7 }])
  const [[{ path, sizeInBytes: size }], { metadataLocation }] = [
    await table.inspect.files(),
    await table.describe(),
  ]
  copyFileSync(fileURLToPath(path), fileURLToPath(new URL('copy.parquet', path)))
  const actions = [
    { commitInfo: { operation: 'MERGE' } },
    { remove: { path: basename(path), dataChange: true } },
    { add: { path: 'copy.parquet', size, partitionValues: {}, modificationTime: 0, dataChange: true } },
  ]
  const next = fileURLToPath(metadataLocation).replace(/1\.json$/, '2.json')
  writeFileSync(next, actions.map((action) => JSON.stringify(action)).join('\n'))
  const { page, visit } = await open(folder)
  await visit('/timeline', { table: 'db.t' })
  await sees(commitRow(page, /^Merge/), 'rows unknown')
  await sees(page, 'No row changed')
})

test('by keyboard alone, two commits are compared under a key, and the address keeps that', async () => {
  const { folder, catalog } = await emptyWarehouse()
  const table = await catalog.createTable('db.t', {
    schema: { sku: 'string', n: 'int' },
    data: [{ sku: 'a', n: 1 }],
  })
  for (const n of [2, 3]) await table.update({ set: { n }, where: 'true' })
  const { page } = await open(folder)
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name)
  }
  async function tabTo(target) {
    await target.waitFor()
    for (let presses = 0; !(await target.evaluate((each) => each === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(40)
      await keys('Tab')
    }
  }
  await tabTo(page.getByRole('link', { name: 'db.t' }))
  await keys('Enter')
  await tabTo(page.getByRole('listbox'))
  await commitRow(page, 'Append').waitFor()
  await keys('ArrowDown', 'ArrowDown', 'Shift+Enter')
  await sees(page, 'Comparing two commits')
  await sees(page, 'Without a key')
  await tabTo(page.getByRole('button', { name: 'Choose a key' }))
  await keys('Enter', 'Tab', 'Space', 'Escape')
  await page.reload()
  await expect.poll(cellsOf(page, 'Changed rows')).toEqual([['~', 'a', '1 3']])
  await page.goBack()
  await sees(page, 'Without a key')
})

test('the SQL box shows errors, cancels, and downloads what a spreadsheet can open safely', async () => {
  const { folder } = await emptyWarehouse()
  const { page } = await open(folder, { flags: ['--write'] })
  await page.getByRole('link', { name: 'SQL' }).click()
  async function run(sql) {
    await page.getByLabel('Query').fill(sql)
    await press(page, 'Run')
  }
  await run('CREATE TABLE t (id INT)')
  await sees(page.getByRole('alert'), 'only reads')
  await run('SELECT sum(hash(n)) FROM range(1000000000000000) AS r(n)')
  await sees(page, 'Running…')
  await press(page, 'Cancel')
  await sees(page, 'Cancelled.')

  const sql = "SELECT '=1+1' AS formula, '50%25' AS share FROM range(600)"
  await run(sql)
  await sees(page, 'The first 500 rows')
  await page.reload()
  expect(await page.getByLabel('Query').inputValue()).toBe(sql)
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')])
  expect(readFileSync(await download.path(), 'utf8')).toBe(`formula,share\n${"'=1+1,50%25\n".repeat(600)}`)
})
