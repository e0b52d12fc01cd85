import { bindFilter, SqlFragment } from '@firnlake/format'
import { FUNCTIONS } from '@firnlake/model/expression/functions'
import { complement } from '@firnlake/model/expression/predicate'
import { scopeOf } from '@firnlake/model/expression/scope'
import { requireColumn } from '@firnlake/model/schema/columns'
import { fuzz, mutateText } from '@firnlake/testkit/faults/fuzz'
import { schemaOf } from '@firnlake/testkit/fixtures/metadata'
import { expect } from 'vitest'
import { toRowObjects } from '../src/arrow/row-reader.js'
import { assign, bindAssignment } from '../src/compute/assignments.js'
import { matchingRows } from '../src/read/filter.js'
import { inputBatches } from '../src/write/input.js'
import { rejectionFor } from '../src/write/input-rules.js'

const COLUMNS = {
  i: ['int', 0, -(2 ** 31)],
  n: ['long', 1n, 2n ** 63n - 1n],
  f: ['float', -0, Number.NaN],
  x: ['double', 5e-324, -Infinity],
  m: ['decimal(38,10)', '0.1', '-9999999999999999999999999999'],
  s: ['string', '', '1e3%💰'],
  ok: ['boolean', true, false],
  d: ['date', '2024-01-31', '+5881580-07-11'],
  t: ['time', '00:00', '23:59:59.999999'],
  ts: ['timestamptz', '1969-12-31T23:59:59.5Z', '+294247-01-10T04:00:54.775807Z'],
  ns: ['timestamp_ns', '1970-01-01', '2262-04-11T23:47:16.854775807'],
  u: ['uuid', new Uint8Array(16), new Uint8Array(16).fill(255)],
  b: ['binary', new Uint8Array(0), Uint8Array.of(255)],
  fx: ['fixed[1]', Uint8Array.of(0), Uint8Array.of(255)],
  nothing: ['unknown', null, null],
  st: [{ type: 'struct', fields: [{ id: 90, name: 'a', required: false, type: 'int' }] }, { a: 1 }, {}],
  li: [{ type: 'list', 'element-id': 91, 'element-required': false, element: 'int' }, [], [1]],
}
const part = (index) =>
  Object.fromEntries(Object.entries(COLUMNS).map(([name, parts]) => [name, parts[index]]))
const schema = schemaOf(part(0))
const NAMES = [...Object.keys(COLUMNS), 'st.a', 'li.element']

const LITERALS = [
  ...[
    '0',
    '1',
    '-1',
    '2.5',
    '38',
    '1e308',
    '1e999',
    '9223372036854775808',
    `0.${'0'.repeat(60)}1`,
    'NULL',
    'TRUE',
  ],
  ...[
    "''",
    "'a%'",
    "'1e999'",
    "'NaN'",
    "'2024-02-29'",
    "'10:00'",
    "X'ff'",
    "DATE '2024-01-31'",
    'now()',
    '?',
    '?',
  ],
  ...[
    "TIMESTAMP '2024-01-01 00:00:00.000000001'",
    'TIME ?',
    'INTERVAL 1 MONTH',
    "INTERVAL '999999999999999 weeks'",
  ],
  ...['INTERVAL ? DAY', 'current_date'],
]
const BOUND = [
  ...[
    1,
    0.1,
    Number.NaN,
    -Infinity,
    2 ** 60,
    10n ** 50n,
    '',
    '\ud800',
    null,
    undefined,
    true,
    Symbol('s'),
    () => 1,
  ],
  ...[
    new Date(8.64e15),
    new Date(Number.NaN),
    new Uint8Array(16),
    [],
    [1, [2], null],
    new Set(['a']),
    Object.create(null),
  ],
]
const TYPES = [
  'int',
  'bigint',
  'float',
  'double',
  'decimal(38,38)',
  'text',
  'boolean',
  'date',
  'time',
].concat(['timestamp', 'timestamptz_ns', 'uuid', 'binary', 'fixed(1)', 'fixed(9999999999)', 'unknown'])
const FORMS = [
  ...['=', '<', '>=', '!=', '+', '-', '*', '/', '%', '||', 'AND', 'OR', 'LIKE', 'IS DISTINCT FROM'].map(
    (op) => `(@ ${op} @)`,
  ),
  ...['(NOT @)', '(- @)', '(@ IS NULL)', '(@ IS NOT TRUE)', '(@ IS NAN)', '(@ IN (@, @))', '(@ NOT IN ?)'],
  ...[
    '(@ BETWEEN @ AND @)',
    '(@ LIKE @ ESCAPE @)',
    'CASE WHEN @ THEN @ ELSE @ END',
    'CASE @ WHEN @ THEN @ END',
  ],
  ...TYPES.map((type) => `CAST(@ AS ${type})`),
  ...[...FUNCTIONS].map(([name, { least }]) => `${name}(${Array(least).fill('@')})`),
  ...['round(@, @)', 'substring(@, @, @)', 'coalesce(@, @)', 'least(@, @)'],
]
const WORDS = [
  ' AND ',
  ' NOT ',
  ' CASE ',
  ' WHEN ',
  ' END ',
  ' IN ',
  ' AS ',
  ' INTERVAL ',
  ...NAMES,
  ...LITERALS,
]

/** An expression that follows the grammar but pays no heed to types, and is sometimes damaged afterwards. */
function randomSql(random, forms = ['@']) {
  const fill = (form, depth) =>
    form.replaceAll('@', () =>
      random.below(3) < depth
        ? fill(random.pick(FORMS), depth - 1)
        : random.pick(random.pick([NAMES, LITERALS])),
    )
  const whole = fill(random.pick(forms), 1 + random.below(3))
  const pieces = (random.oneIn(4) ? mutateText(random, whole, WORDS) : whole).split('?')
  return new SqlFragment(
    pieces,
    pieces.slice(1).map(() => random.pick(BOUND)),
  )
}

async function someRows() {
  const { value } = await inputBatches([part(1), part(2), {}], schema.fields, 't').next()
  return value
}

const codes = ['INVALID_FILTER', 'UNKNOWN_COLUMN', 'INVALID_VALUE', 'VALUE_OUT_OF_RANGE']

fuzz('a filter is refused, or splits the rows with its complement', { cases: 10_000, codes }, async () => {
  const batch = await someRows()
  return (random) => {
    const predicate = bindFilter(randomSql(random, ['@', '@ = @', '@ IS NULL']), schema)
    const [kept, left] = [predicate, complement(predicate)].map((each) => matchingRows(each, batch))
    expect([...kept].map((isKept, row) => isKept + left[row])).toEqual([1, 1, 1])
  }
})

fuzz('an expression in set is refused, or gives every row a value', { cases: 10_000, codes }, async () => {
  const [batch, reject] = [await someRows(), rejectionFor('t')]
  const rows = { batch, sourceRows: Int32Array.of(-1, -1, -1) }
  return (random) => {
    const column = requireColumn(schema, random.pick(NAMES))
    const assignment = bindAssignment(column, randomSql(random), scopeOf(schema), reject)
    const changed = assign(schema.fields, [assignment], rows, batch, reject)
    expect(toRowObjects(changed, schema.fields, 'string')).toHaveLength(3)
  }
})
