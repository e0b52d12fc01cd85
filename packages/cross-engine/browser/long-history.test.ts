import { expect, test, vi } from 'vitest'
import { range, sharedWarehouse } from '../test/support/warehouse.js'
import { cellsOf, commitRow, press, sees, useBrowser } from './support/browser.js'

const open = useBrowser()
const warehouse = sharedWarehouse()

/** A hundred commits for each hour from 2026-03-01 on. Transactions spare writing the list of snapshots 10,000 times. */
async function tenThousandCommits() {
  const catalog = await warehouse.open({ durable: false })
  vi.useFakeTimers({ toFake: ['Date'], now: Date.UTC(2026, 1, 1) })
  try {
    const table = await catalog.createTable('db.t', { schema: { id: 'int' } })
    for (const hundred of range(0, 100)) {
      vi.setSystemTime(Date.UTC(2026, 2, 1, hundred))
      await table.transaction(async (draft) => {
        for (const id of range(100 * hundred, 100 * hundred + 100))
          await draft.append([{ id }], { message: `Row ${id}.` })
      })
    }
    return table
  } finally {
    vi.useRealTimers()
  }
}

test('at 10,000 snapshots, the page holds and fetches only what is near the view', {
  timeout: 400_000,
}, async () => {
  const table = await tenThousandCommits()
  const { page, visit } = await open(warehouse.folder)
  const sizes = []
  page.on(
    'response',
    (response) =>
      response.url().includes('/api/') && sizes.push(Number(response.headers()['content-length'])),
  )
  await visit('/timeline', { table: 'db.t' })
  await sees(page, '10,000 snapshots')
  await sees(commitRow(page, 'Row 9999.'), 'current')

  await page.getByRole('listbox').press('End')
  await commitRow(page, 'Row 0.').click()
  await expect.poll(cellsOf(page, 'Changed rows')).toEqual([['+', '0']])

  await page.getByLabel('Time in UTC').fill('2026-03-03T01:30')
  await press(page, 'Jump to time')
  await expect.poll(cellsOf(page, 'Changed rows')).toEqual([['+', '4999']])
  await page.reload()
  const row = commitRow(page, 'Row 4999.')
  const place = await row.boundingBox()

  await table.append([{ id: 10_000 }])
  await sees(page, '10,001 snapshots')
  await expect.poll(() => row.getAttribute('aria-posinset')).toBe('5002')
  expect(await row.boundingBox()).toEqual(place)

  expect(await page.getByRole('option').count()).toBeLessThan(40)
  expect(await page.locator('*').count()).toBeLessThan(1000)
  expect(Math.max(...sizes)).toBeLessThan(100_000)
})
