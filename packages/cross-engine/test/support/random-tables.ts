import fc from 'fast-check'

const pick = fc.constantFrom
const whole = (least, most, ...edges) =>
  fc.oneof(
    pick(least, least + 1n, least + 9n, most - 1n, most, ...edges),
    fc.bigInt(-21n, 21n),
    fc.bigInt(least, most),
  )
const floating = (any, ...edges) =>
  fc.oneof(
    pick(Number.NaN, -0, 0, Infinity, -Infinity),
    pick(Number.NaN, ...edges),
    fc.integer({ min: -8, max: 8 }).map((halves) => halves / 2),
    any,
  )

function decimal(precision, scale) {
  const most = 10n ** BigInt(precision) - 1n
  // Any less, and truncating it would need a digit that the type lacks.
  return whole(999n - most, most, -128n, 128n, 100n).map((units) => {
    const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0')
    return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
  })
}

/** On, and one unit either side of, the places where an hour, day, month or year ends. */
function instant(digits) {
  const far = digits === 9 ? ['1680-01-01', '2260-01-01'] : ['0002-01-01', '1582-10-10', '9998-12-31']
  const starts = ['1970-01-01', '1969-12-31', '1969-12-01', '1969-01-01', '2024-02-29', '2024-03-01', ...far]
  const parts = fc.tuple(pick(...starts), pick(0, 0, -1, 1, 13, -24, 24), pick(-1, 0, 1))
  return parts.map(([day, hours, step]) => {
    const second = new Date(Date.parse(day) + hours * 3_600_000 - (step < 0 ? 1000 : 0))
    const fraction = step < 0 ? '9'.repeat(digits) : String(step).padStart(digits, '0')
    return `${second.toISOString().slice(0, 20)}${fraction}`
  })
}

const CHARACTERS = [...'aab%_!é', "'", ' ', '\0', '\ud7ff', '\ue000', '\ufffd', '\uffff', '💰', '\u{10ffff}']
const STEMS = ['a'.repeat(15), 'a'.repeat(70), '💰'.repeat(16), '\u{10ffff}'.repeat(17), '\ud7ff'.repeat(16)]
const text = fc
  .tuple(fc.oneof(pick('', 'a'), pick(...STEMS)), fc.string({ unit: pick(...CHARACTERS), maxLength: 3 }))
  .map((parts) => parts.join(''))
const bytes = (minLength, maxLength) =>
  fc.array(pick(0, 1, 0x7f, 0x80, 0xff), { minLength, maxLength }).map((list) => Uint8Array.from(list))

/** Awkward values of each type, as rows hold them. */
export const VALUES = {
  boolean: fc.boolean(),
  int: whole(-(2n ** 31n), 2n ** 31n - 1n).map(Number),
  long: whole(-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 31n),
  float: floating(fc.float(), Math.fround(0.1), 2 ** 24, 2 ** -149),
  double: floating(fc.double(), 0.1, 2 ** 53, Number.MIN_VALUE, -Number.MAX_VALUE),
  'decimal(4,2)': decimal(4, 2),
  'decimal(18,3)': decimal(18, 3),
  'decimal(30,10)': decimal(30, 10),
  date: instant(6).map((time) => time.slice(0, 10)),
  time: instant(6).map((time) => time.slice(11)),
  timestamp: instant(6),
  timestamptz: instant(6),
  timestamp_ns: instant(9),
  timestamptz_ns: instant(9),
  string: text,
  uuid: bytes(16, 16).map((id) =>
    Buffer.from(id)
      .toString('hex')
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  ),
  'fixed[2]': bytes(2, 2),
  binary: fc
    .tuple(pick(0, 0, 16, 70), pick(1, 0xff), bytes(0, 3))
    .map(([length, byte, rest]) => Uint8Array.of(...Array(length).fill(byte), ...rest)),
}

/** Values that are too telling to leave to chance: those that wrap when truncated, or that sort oddly. */
const ALWAYS = {
  int: [-(2 ** 31), 1 - 2 ** 31, 2 ** 31 - 1],
  long: [-(2n ** 63n), 1n - 2n ** 63n, 2n ** 63n - 1n],
  float: [Number.NaN, Number.NaN, Number.NaN, -0, 0],
  double: [Number.NaN, Number.NaN, Number.NaN, -0, 0],
  string: ['\ue000', '\uffff', '💰', '💰a'],
}

/** The types that tables are made of. */
export const TYPES = Object.keys(VALUES)

/** Every transform that the spec allows for a type. */
export function transformsOf(type) {
  return [
    'identity',
    'void',
    ...(/boolean|float|double/.test(type) ? [] : ['bucket']),
    ...(/int|long|decimal|string|binary/.test(type) ? ['truncate'] : []),
    ...(/date|timestamp/.test(type) ? ['year', 'month', 'day'] : []),
    ...(/timestamp/.test(type) ? ['hour'] : []),
  ]
}

function term(transform, column) {
  if (transform === 'identity') return fc.constant(column)
  const widths = { bucket: [1, 2, 3, 16], truncate: [1, 2, 10, 16, 1000] }[transform]
  return widths
    ? pick(...widths).map((width) => `${transform}(${width}, ${column})`)
    : pick(`${transform}(${column})`)
}

const METRICS = pick('full', 'truncate(16)', 'truncate(16)', 'truncate(2)', 'truncate(1)', 'counts', 'none')

/**
 * A table about one type, which `a`, `b` and the struct member `s.m` have, with `c` of any other. There is
 * an append for each transform of the type. Each draws on few values, so that bounds are tight.
 */
export function randomTable(type) {
  const pool = (of) =>
    fc.array(VALUES[of], { minLength: 8, maxLength: 8 }).map((drawn) => [...drawn, ...(ALWAYS[of] ?? [])])
  const pools = pick(...TYPES).chain((other) => fc.tuple(pool(type), fc.constant(other), pool(other)))
  return pools.chain(([values, other, otherValues]) => {
    const few = (from) =>
      fc.array(pick(null, null, ...from), { minLength: 1, maxLength: 3 }).map((list) => pick(...list))
    const rows = fc.tuple(few(values), few(values), few(values), few(otherValues)).chain(([a, b, m, c]) => {
      const s = fc.option(fc.record({ m }), { freq: 8 })
      return fc.array(fc.record({ a, b, c, s }), { minLength: 3, maxLength: 10 })
    })
    const append = (transform) =>
      fc.record({
        partitionBy: fc.tuple(
          pick('a', 'a', 'a', 's.m').chain((column) => term(transform, column)),
          fc.option(
            pick(...transformsOf(other)).chain((second) => term(second, 'c')),
            { freq: 2 },
          ),
        ),
        properties: fc.record({
          'write.metadata.metrics.default': METRICS,
          'write.metadata.metrics.column.a': METRICS,
          'write.parquet.row-group-limit': pick('1', '2', '2', '3', '100'),
        }),
        rows,
      })
    // `truncate` comes twice for its widths, and `void` because its files hold a mix of values.
    const transforms = transformsOf(type).flatMap((each) =>
      /truncate|void/.test(each) ? [each, each] : each,
    )
    return fc.record({
      schema: fc.constant({ id: 'int', a: type, b: type, c: other, s: { struct: { m: type } } }),
      formatVersion: /_ns/.test(type + other) ? pick('3') : pick('1', '2', '3'),
      appends: fc
        .shuffledSubarray(transforms, { minLength: transforms.length })
        .chain((order) => fc.tuple(...order.map(append))),
      columns: fc.constant([
        ...['a', 'a', 'a', 'b', 's.m'].map((name) => ({ name, type, values })),
        { name: 'c', type: other, values: otherValues },
      ]),
    })
  })
}
