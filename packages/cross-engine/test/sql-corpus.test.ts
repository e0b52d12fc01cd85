import { join } from 'node:path'
import { inspect } from 'node:util'
import { openTable } from 'firnlake'
import { describe, expect, test } from 'vitest'
import { CORPUS, cases, deltaCases, readJson } from './support/corpus.js'
import { sharedWarehouse } from './support/warehouse.js'

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null }
const catalog = await sharedWarehouse().open()

/** Rows as sorted text, in which a bigint differs from a number, and columns have their order. */
function spelled(rows) {
  const spell = (value) =>
    typeof value === 'object' && value !== null ? inspect(value, WHOLE) : `${typeof value} ${value}`
  return [
    Object.keys(rows[0] ?? {}).join(),
    ...rows.map((row) => Object.values(row).map(spell).join('|')).sort(),
  ].join('\n')
}

describe.each([...cases, ...deltaCases])('$format $name', (each) => {
  const { path, metadata = '', recordedLocation, extraLocations = {}, expectFile } = each
  const folder = join(CORPUS, path)
  const extras = Object.entries(extraLocations).map(([from, to]) => [from, join(folder, to)])
  const relocate = recordedLocation && { [recordedLocation]: folder, ...Object.fromEntries(extras) }

  test.each(readJson(expectFile))(
    'SQL reads snapshot $snapshotId, version $version as a scan does',
    async ({ current, snapshotId, version }) => {
      const table = await openTable(join(folder, metadata), { relocate })
      const scanned = await table
        .scan({ ...(!current && { snapshotId, version }), timestamps: 'string' })
        .toArray()
      const clause = current ? '' : `VERSION AS OF ${version ?? snapshotId}`
      const result = await catalog.sql(`SELECT * FROM t ${clause}`, [], { tables: { t: table } })
      expect(spelled(result.toArray({ timestamps: 'string' }))).toBe(spelled(scanned))
    },
  )
})
