import { beforeAll, expect, test } from 'vitest'
import { longsAsText } from './support/peer.js'
import { pyiceberg } from './support/pyiceberg.js'
import { OPTIONAL_ROWS, PRIMITIVES, TRANSFORMS } from './support/samples.js'
import { sharedWarehouse } from './support/warehouse.js'

// Rounding the least value of a type down to a multiple of 50 would leave the type.
const SMALL_NUMBERS = {
  int: [-51, -50, -1, 0, 49, 50],
  long: [-(2n ** 62n), -1n, 0n, 2n ** 53n + 1n],
  'decimal(9,2)': ['10.65', '-0.01', '-0.50', '0.49'],
  'decimal(38,10)': ['123456789012345.0000000099', '-0.0000000001'],
}

const CASES = [
  ...Object.entries(TRANSFORMS).flatMap(([form, columns]) =>
    columns.map((column) => ({
      term: form.replace('%', 'v'),
      type: PRIMITIVES[column].type,
      // PyIceberg's compiled Avro reader narrows doubles to floats. fastavro checks a wider one elsewhere.
      values: [...PRIMITIVES[column === 'f64' ? 'f32' : column].values, null],
    })),
  ),
  ...Object.entries(SMALL_NUMBERS).map(([type, values]) => ({ term: 'truncate(50, v)', type, values })),
  // The unscaled values -128 and -32768 just fit one and two bytes, and no more may be hashed.
  { term: 'bucket(1000, v)', type: 'decimal(9,2)', values: ['-1.28', '-1.29', '-327.68'] },
].map(({ values, ...rest }, index) => ({
  ...rest,
  name: `db.t${index}`,
  rows: values.map((v, id) => ({ id, v })),
}))
const MIXED_ROWS = OPTIONAL_ROWS.map(({ id, tstz, text, i64, flag }) => ({ id, tstz, text, i64, flag }))

const { folder, open } = sharedWarehouse()
let seen = {}

beforeAll(async () => {
  const catalog = await open()
  for (const { name, term, type, rows } of CASES) {
    const table = await catalog.createTable(name, { schema: { id: 'int', v: type }, partitionBy: [term] })
    await table.append(rows)
  }
  for (const version of ['1', '2', '3']) {
    const table = await catalog.createTable(`db.mixed${version}`, {
      schema: { id: 'int', tstz: 'timestamptz', text: 'string', i64: 'long', flag: 'boolean' },
      partitionBy: ['day(tstz)', 'truncate(1, text)', 'bucket(4, i64)', 'flag'],
      properties: { 'format-version': version },
    })
    await table.append(MIXED_ROWS)
  }
  seen = await pyiceberg(
    folder,
    `
    from partitions import partitions_by_row
    seen = {}
    for name in args["names"]:
        table = catalog.load_table(name)
        try:
            seen[name] = {"rows": rows(table.scan()), **partitions_by_row(table)}
        except Exception as error:
            seen[name] = {"error": repr(error)}
    return seen`,
    { names: await catalog.listTables() },
  )
})

function expectAgreement(name, written) {
  const { error, rows, recorded, computed } = seen[name]
  expect(error).toBeUndefined()
  expect(rows).toEqual(longsAsText(written))
  expect(recorded).toHaveLength(written.length)
  expect(recorded).toEqual(computed)
}

test.each(CASES)('PyIceberg agrees on the rows and partitions of $term, a $type', ({ name, rows }) => {
  expectAgreement(name, rows)
})

test.each([1, 2, 3])('PyIceberg agrees on several partition fields in format version %i', (version) => {
  expectAgreement(`db.mixed${version}`, MIXED_ROWS)
})
