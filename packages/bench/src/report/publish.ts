import { readFileSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Results } from '../results.js'
import { drawChart } from './chart.js'
import { headlinesOf, headlineTable } from './headlines.js'
import { replaceSection } from './markdown.js'
import { sectionsOf } from './tables.js'

const REPOSITORY = resolve(import.meta.dirname, '../../../..')

/** Writes the figures into the docs and the README, and draws their chart. */
export function publish(results: Results, root = REPOSITORY): void {
  if (results.quick) throw new Error('The figures of a quick run mean nothing, and are not published.')
  const headlines = headlinesOf(results)
  rewrite(resolve(root, 'docs/benchmarks.md'), sectionsOf(results))
  rewrite(resolve(root, 'README.md'), { headline: headlineTable(headlines) })
  writeFileSync(resolve(root, 'docs/benchmarks.svg'), drawChart(headlines))
}

function rewrite(file: string, sections: Record<string, string>): void {
  let page = readFileSync(file, 'utf8')
  for (const [name, text] of Object.entries(sections))
    page = replaceSection(page, name, text || 'Not measured.')
  writeFileSync(file, page)
}
