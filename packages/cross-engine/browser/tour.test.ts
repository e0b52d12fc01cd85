// Walks through every view by its links. With FIRNLAKE_SCREENSHOTS, it leaves a picture of each in that folder.
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { sharedWarehouse } from '../test/support/warehouse.js'
import { cellsOf, commitRow, press, sees, useBrowser } from './support/browser.js'
import { shopAfterBadNight } from './support/shop.js'

const open = useBrowser()
const warehouse = sharedWarehouse()
let ids: Record<string, string>
beforeAll(async () => {
  ids = await shopAfterBadNight(await warehouse.open({ durable: false }))
})

async function picture(page, name) {
  if (!process.env.FIRNLAKE_SCREENSHOTS) return
  await page.waitForFunction(() => !document.querySelector('.skeleton, .loading, [aria-busy=true]'))
  await page.locator('.location').evaluate((label) => label.replaceChildren('/srv/shop/warehouse'))
  await page.mouse.move(0, 0)
  await page.screenshot({ path: join(process.env.FIRNLAKE_SCREENSHOTS, `${name}.png`) })
}

const follow = (page, name) => page.getByRole('link', { name, exact: true }).click()

test('from the list of tables, an operator finds what happened last night', async () => {
  const { page } = await open(warehouse.folder, { flags: ['--write'] })
  const size = expect.stringMatching(/\d K?i?B$/)
  await expect.poll(cellsOf(page, 'Tables')).toEqual([
    [
      ' shop.orders',
      'Iceberg',
      '3,942',
      size,
      '9',
      'Load orders from 46982026-03-10 06:00:02 UTC',
      expect.stringContaining('Upkeep due'),
    ],
    [
      ' shop.products',
      'Delta Lake',
      '7',
      size,
      '2',
      expect.stringContaining('Import products'),
      expect.any(String),
    ],
    [' web.visits', 'Iceberg', '0', size, '0', 'No commits yet', 'Healthy'],
  ])
  await picture(page, 'tables')

  await follow(page, 'shop.orders')
  await sees(commitRow(page, 'Remove cancelled orders'), '−3 deleted')
  await sees(commitRow(page, 'Purge test orders'), 'rolled back')
  await sees(commitRow(page, 'Rolled back to'), '2026-03-10 00:58:45 UTC')
  await sees(commitRow(page, 'Load orders from 3400'), 'monday-close')
  await sees(commitRow(page, 'Flag Dutch orders'), 'vat-audit')
  expect(
    await commitRow(page, 'Flag Dutch orders').locator('.graph circle').getAttribute('data-lane'),
  ).not.toBe('0')

  await commitRow(page, 'Apply spring discounts').click()
  await expect
    .poll(cellsOf(page, 'Changed rows'))
    .toContainEqual(['~', '1000', 'shipped refunded', '160.90 1.61', 'Armchair', 'DE'])
  await sees(page, 'Key: id')
  await sees(page, 'Changed: ')
  await picture(page, 'timeline')
  await page.emulateMedia({ colorScheme: 'dark' })
  await press(page, 'Key: id')
  await picture(page, 'timeline-dark')
  await page.emulateMedia({ colorScheme: 'light' })
  await page.keyboard.press('Escape')

  await press(page, 'Revert')
  await sees(page, 'A new commit will insert 0 rows, update 28 and delete 2.')
  await picture(page, 'revert')
  await press(page, 'Cancel')

  await press(page, 'Compare')
  await commitRow(page, 'Remove cancelled orders').click()
  await press(page, '3 deleted')
  await expect
    .poll(async () => (await cellsOf(page, 'Changed rows')()).map((cells) => cells[1]).sort())
    .toEqual(['2001', '2002', '2003'])
  await picture(page, 'compare')
})

test('a snapshot leads to its rows, partitions, manifests, files and statistics', async () => {
  const { page, visit } = await open(warehouse.folder)
  await visit('/timeline', { table: 'shop.orders', commit: ids['Load orders from 3400'] })
  await sees(page, 'start with --write')
  await follow(page, 'Rows as of here')
  await sees(page, '1–100 of 3,260')
  await picture(page, 'rows')
  await page.getByLabel('Condition').fill("country = 'JP' AND id < 1600")
  await press(page, 'Filter')
  await sees(page, '1–100 of 120')
  await press(page, 'Next')
  await sees(page, '101–120 of 120')
  await page.reload()
  await expect.poll(cellsOf(page, 'Rows')).toHaveLength(20)

  await follow(page, 'Partitions')
  await expect
    .poll(cellsOf(page, 'Partitions'))
    .toContainEqual(['country=JP', '652', '2', '0', expect.any(String), ''])
  await picture(page, 'partitions')

  await follow(page, 'Files')
  await expect.poll(cellsOf(page, 'Data and delete files')).toHaveLength(10)
  await page.getByRole('link', { name: '.avro' }).first().click()
  await expect.poll(cellsOf(page, 'Data and delete files')).toHaveLength(5)
  await page.getByRole('row', { name: 'country=DE' }).getByRole('link', { name: '.parquet' }).click()
  await expect
    .poll(cellsOf(page, 'Statistics'))
    .toContainEqual(['id', '3400', '4255', '0', expect.any(String)])
  await picture(page, 'files')

  await follow(page, 'Schema')
  await sees(page.getByRole('region', { name: 'Changes to the columns' }), 'added coupon string')
  await picture(page, 'schema')

  await follow(page, 'Storage')
  const { deletedFiles } = await (await (await warehouse.open()).loadTable('shop.orders')).vacuum({
    dryRun: true,
  })
  await expect.poll(cellsOf(page, 'Unneeded files')).toHaveLength(deletedFiles.length)
  expect(deletedFiles.length).toBeGreaterThan(0)
  await sees(page, 'Only in history')
  await picture(page, 'storage')

  await follow(page, 'SQL')
  await page
    .getByLabel('Query')
    .fill(
      'SELECT country, count(*) AS "2026", sum(total) AS revenue\nFROM shop.orders\nGROUP BY ALL ORDER BY 1',
    )
  await page.keyboard.press('Control+Enter')
  await expect.poll(cellsOf(page, 'Result')).toContainEqual(['DE', '790', expect.any(String)])
  await picture(page, 'sql')
})
