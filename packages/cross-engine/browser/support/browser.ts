import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { startUi } from '../../test/support/ui-command.js'

function chromiumPath() {
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  )
  const path = process.env.FIRNLAKE_CHROMIUM || onPath.find(existsSync)
  if (!path)
    throw new Error('No Chromium was found. Run scripts/install-chromium.sh, or set FIRNLAKE_CHROMIUM.')
  return path
}

/**
 * Starts Chromium for a file, and gives a function that opens a warehouse in it through the real command.
 * A test fails if its page throws, breaks the content security policy, or asks for anything from another server.
 */
export function useBrowser() {
  let browser: Browser
  beforeAll(async () => {
    // Playwright itself turns off background networking, updates and sync.
    browser = await chromium.launch({
      executablePath: chromiumPath(),
      args: ['--disable-gpu', '--disable-quic'],
    })
  })
  afterAll(() => browser?.close())

  return async function open(folder, { flags, ...options } = {}) {
    const ui = await startUi(folder, flags)
    const context = await browser.newContext({
      viewport: { width: 1440, height: 860 },
      timezoneId: 'UTC',
      ...options,
    })
    const problems = []
    context.on('weberror', (error) => problems.push(error.error().stack))
    context.on('request', (request) => request.url().startsWith(ui.origin) || problems.push(request.url()))
    context.on('console', (message) => {
      // The browser also logs each answer that is an error, which the page shows.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        problems.push(message.text())
    })
    onTestFinished(async () => {
      await context.close()
      expect(problems).toEqual([])
    })
    const page = await context.newPage()
    await page.goto(ui.url)
    const visit = (path, params) => page.goto(`${ui.origin}${path}?${new URLSearchParams(params)}`)
    return { ...ui, page, visit }
  }
}

/** For `expect.poll`: the text of each cell of a table, row by row. */
export const cellsOf = (page, name) => () =>
  page
    .getByRole('region', { name, exact: true })
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => Array.from(row.cells, (cell) => cell.textContent)))

/** Waits until some text is in the page, or in a part of it. */
export const sees = (within, text) => within.getByText(text).first().waitFor()

export const press = (within, name) => within.getByRole('button', { name, exact: true }).click()

/** A row of the timeline. */
export const commitRow = (page, name) => page.getByRole('listbox').getByRole('option', { name })
