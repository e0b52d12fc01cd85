import { describe, expect, test } from 'vitest'
import { readRows, sharedWarehouse } from '../test/support/warehouse.js'
import { cellsOf, commitRow, press, sees, useBrowser } from './support/browser.js'

const open = useBrowser()

describe.each(['iceberg', 'delta'])('on %s', (format) => {
  const warehouse = sharedWarehouse()

  test('an operator is shown a conflict, reverts, is asked again when the table moves, and rolls back', async () => {
    const catalog = await warehouse.open({ durable: false })
    const table = await catalog.createTable('db.stock', { schema: { id: 'int', count: 'int' }, format })
    const counts = async () => (await readRows(table)).map(({ count }) => count)
    await table.append(
      [
        { id: 1, count: 10 },
        { id: 2, count: 20 },
      ],
      { message: 'Load' },
    )
    await table.update({ set: { count: 0 }, where: 'id = 2', message: 'Bad job' })
    const { page, visit } = await open(warehouse.folder, { flags: ['--write'] })
    await visit('/timeline', { table: 'db.stock' })
    const dialog = page.getByRole('dialog')

    await commitRow(page, 'Load').click()
    await press(page, 'Revert')
    await sees(dialog, 'cannot be reverted')
    expect(await dialog.getByRole('alert').getByRole('link').count()).toBe(1)
    await expect.poll(cellsOf(dialog, 'Later changes to the same rows')).toEqual([['~', '2', '20 0']])
    expect(await dialog.getByRole('button', { name: 'Revert' }).isDisabled()).toBe(true)
    await page.keyboard.press('Escape')

    await commitRow(page, 'Bad job').click()
    await press(page, 'Revert')
    await expect.poll(cellsOf(dialog, 'Changed rows')).toEqual([['~', '2', '0 20']])
    await table.append([{ id: 3, count: 30 }], { message: 'Good job' })
    await dialog.getByLabel('Message').fill('Undo it')
    await press(dialog, 'Revert')
    await sees(dialog, 'The table changed after the preview')
    expect(await counts()).toEqual([10, 0, 30])
    await press(dialog, 'Revert')
    await page.getByRole('heading', { name: 'Undo it' }).waitFor()
    expect(await counts()).toEqual([10, 20, 30])

    await commitRow(page, 'Load').click()
    await page.route('**/api/diffRows', () => undefined)
    await press(page, 'Roll back to here')
    await dialog.getByRole('button', { name: 'All changes' }).waitFor()
    await expect.poll(() => dialog.getByRole('button', { name: 'Roll back' }).isDisabled()).toBe(true)
    await page.unroute('**/api/diffRows')
    await expect.poll(cellsOf(dialog, 'Changed rows')).toEqual([['−', '3', '30']])
    await press(dialog, 'Roll back')
    await sees(commitRow(page, 'Good job'), format === 'delta' ? 'undone' : 'rolled back')
    expect(await counts()).toEqual([10, 20])

    await dialog.waitFor({ state: 'detached' })
    const tag = page.getByRole('button', { name: 'Tag', exact: true })
    if (format === 'delta') return expect(await tag.getAttribute('title')).toContain('Delta Lake has no tags')
    await tag.click()
    await dialog.getByLabel('Name').fill('main')
    await press(dialog, 'Create tag')
    await sees(dialog.getByRole('alert'), 'main')
    await dialog.getByLabel('Name').fill('known-good')
    await page.keyboard.press('Enter')
    await sees(commitRow(page, 'Load'), 'known-good')
    expect(await table.scan({ ref: 'known-good' }).count()).toBe(2)

    await commitRow(page, 'Rolled back to').click()
    await expect.poll(cellsOf(page, 'Changed rows')).toEqual([['−', '3', '30']])
  })

  test('erased rows leave the views that are open', async () => {
    const catalog = await warehouse.open({ durable: false })
    const data = [{ id: 1 }, { id: 2 }]
    const table = await catalog.createTable('db.visits', { schema: { id: 'int' }, data, format })
    const { page, visit } = await open(warehouse.folder)
    await visit('/timeline', { table: 'db.visits' })
    await expect.poll(cellsOf(page, 'Changed rows')).toHaveLength(2)
    await table.erase('id = 1')
    await expect.poll(cellsOf(page, 'Changed rows')).toEqual([['+', '2']])
    await commitRow(page, 'erasure').waitFor()

    await page.getByRole('link', { name: 'Rows as of here' }).click()
    await expect.poll(cellsOf(page, 'Rows')).toEqual([['2']])
    await table.erase('id = 2')
    await sees(page, 'The table has no rows')
  })

  test("an erasure clears the SQL box's result, even one of past rows alone", async () => {
    const catalog = await warehouse.open({ durable: false })
    const table = await catalog.createTable('db.calls', { schema: { id: 'int' }, format })
    const { version, snapshotId } = await table.append([{ id: 1 }, { id: 2 }, { id: 3 }])
    await table.delete('id = 2')
    const { page, visit } = await open(warehouse.folder)
    await visit('/sql', { q: `SELECT id FROM db.calls VERSION AS OF ${version ?? snapshotId} ORDER BY id` })
    for (const id of [1, 2]) {
      await press(page, 'Run')
      await expect.poll(cellsOf(page, 'Result')).toContainEqual([`${id}`])
      await table.erase(`id = ${id}`)
      await sees(page, 'Rows have been erased')
      expect(await cellsOf(page, 'Result')()).toEqual([])
    }
  })

  test('a change far into a long cell is shown', async () => {
    const catalog = await warehouse.open({ durable: false })
    const rows = (word) =>
      [100, 5000].map((id) => ({ id, text: `${'-'.repeat(id)}${word}${'-'.repeat(id)}` }))
    const schema = { id: 'int', text: 'string' }
    const table = await catalog.createTable('db.notes', { schema, data: rows('old'), format })
    await table.overwrite(rows('new'))
    const { page, visit } = await open(warehouse.folder)
    await visit('/timeline', { table: 'db.notes' })
    const change = expect.stringMatching(/^…-+old-+… …-+new-+…$/)
    await expect.poll(cellsOf(page, 'Changed rows')).toEqual([
      ['~', '100', change],
      ['~', '5000', change],
    ])
    await page.locator('ins button').last().click()
    await sees(page, 'characters 4,501 to 6,500 of 10,003')
  })
})
