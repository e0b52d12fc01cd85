import { join } from 'node:path'
import { inspect } from 'node:util'
import { openTable } from 'firnlake'
import { describe, expect, test } from 'vitest'
import { CORPUS, cases, deltaCases, readJson } from './support/corpus.js'
import { sharedWarehouse } from './support/warehouse.js'

const catalog = await sharedWarehouse().open()

/** Rows as sorted text, which keeps apart all that a scan does: -0, a bigint and a number, and the order of columns. */
const spelled = (rows) =>
  rows
    .map((row) =>
      JSON.stringify(row, function (key) {
        const value = this[key]
        if (value instanceof Map) return [...value]
        if (value instanceof Uint8Array) return Buffer.from(value).toString('hex')
        return typeof value === 'bigint' || typeof value === 'number' ? inspect(value) : value
      }),
    )
    .sort()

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
      expect(spelled(result.toArray({ timestamps: 'string' }))).toEqual(spelled(scanned))
    },
  )
})
