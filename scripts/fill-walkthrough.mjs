// Runs the JavaScript of docs/how-iceberg-works.md on the built product, and fills the page's listings with what
// that code leaves on disk. With --print, it prints the filled page and leaves the file alone.
//
// A listing stands between `<!-- show.name(arguments) -->` and `<!-- /show -->`. The call names an export of
// walkthrough/listings.mjs or diagrams.mjs, and runs at its place in the page, where it can use the page's variables.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from './packages.mjs'
import * as diagrams from './walkthrough/diagrams.mjs'
import * as listings from './walkthrough/listings.mjs'
import { Warehouse } from './walkthrough/warehouse.mjs'

const PAGE = join(root, 'docs/how-iceberg-works.md')
const CODE = /^```js\n(?<code>.*?)^```$/gms
const LISTING = /^<!-- show\.(?<name>\w+)\((?<values>[^\n]*)\) -->\n.*?^<!-- \/show -->$/gms
const AsyncFunction = (async () => {}).constructor

/** Runs the page from top to bottom as one program, and resolves to the text of each listing. */
async function run(page) {
  const parts = page.matchAll(new RegExp(`${CODE.source}|${LISTING.source}`, 'gms'))
  const program = Array.from(parts, ({ groups: { code, name, values } }) =>
    name
      ? `texts.push(await show.${name}(warehouse, ${values}))`
      : `warehouse.nextMinute()\n${code.replace("import { openCatalog } from 'firnlake'", '')}`,
  )
  const warehouse = new Warehouse()
  const scope = { ...warehouse.standIns(), warehouse, show: { ...listings, ...diagrams }, texts: [] }
  try {
    await new AsyncFunction(...Object.keys(scope), program.join('\n'))(...Object.values(scope))
    return scope.texts
  } finally {
    warehouse.remove()
  }
}

const page = readFileSync(PAGE, 'utf8')
const texts = await run(page)
const filled = page.replace(LISTING, (old) => `${old.split('\n')[0]}\n\n${texts.shift()}\n\n<!-- /show -->`)
if (process.argv.includes('--print')) process.stdout.write(filled)
else writeFileSync(PAGE, filled)
