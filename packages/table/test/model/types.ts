import { transformer } from '@firnlake/format'

// The model holds every value as a small whole number, or null. Each type maps those to values of its
// own, one to one and in order, so that one evaluator serves them all.

const HOUR = 3_600_000
const instant = (n) => new Date((n - 3) * 10 * HOUR)
const day = (n) => new Date((n - 3) * 240 * HOUR).toISOString().slice(0, 10)
const text = (n) => `é${String(n * 3).padStart(4, '0')}`
const bucket = transformer({ kind: 'bucket', width: 3 }, { kind: 'long' })

const identity = { term: (name) => name, of: (n) => n }
const whole = {
  isNumber: true,
  transforms: [
    identity,
    { term: (name) => `truncate(4, ${name})`, of: (n) => Math.floor(n / 4) },
    { term: (name) => `bucket(3, ${name})`, of: (n) => bucket(BigInt(n - 4)) },
  ],
}
const fractional = { isNumber: true, transforms: [identity] }

/** A type without `transforms` is nested: it can be assigned and tested for null, and nothing else. */
export const TYPES = {
  int: { ...whole, declared: 'int', value: (n) => n - 4, widensTo: 'long' },
  long: { ...whole, declared: 'long', value: (n) => BigInt(n - 4) },
  float: { ...fractional, declared: 'float', value: (n) => n - 2.5, widensTo: 'double' },
  double: { ...fractional, declared: 'double', value: (n) => n - 2.5 },
  decimal: {
    ...fractional,
    declared: 'decimal(6,2)',
    value: (n) => (n - 1.25).toFixed(2),
    widensTo: 'money',
  },
  money: { ...fractional, declared: 'decimal(20,2)', value: (n) => (n - 1.25).toFixed(2) },
  string: {
    declared: 'string',
    value: text,
    transforms: [identity, { term: (name) => `truncate(4, ${name})`, of: (n) => text(n).slice(0, 4) }],
  },
  date: {
    declared: 'date',
    value: day,
    transforms: [identity, { term: (name) => `month(${name})`, of: (n) => day(n).slice(0, 7) }],
  },
  timestamp: {
    declared: 'timestamptz',
    value: instant,
    transforms: [{ term: (name) => `day(${name})`, of: (n) => instant(n).toISOString().slice(0, 10) }],
  },
  list: { declared: { list: 'int' }, value: (n) => Array.from({ length: n }, (_, i) => (i % 2 ? null : n)) },
  struct: {
    declared: { struct: { a: 'int not null', b: 'boolean' } },
    value: (n) => ({ a: n, b: [null, true, false][n % 3] }),
  },
  map: { declared: { map: ['string', 'int'] }, value: (n) => new Map(n > 0 ? [[text(n), n]] : []) },
}

/** A model's value as a row of the table holds it. */
export function rowValue(column, n) {
  return n === null ? null : TYPES[column.type].value(n)
}

/** Whether a column can be compared, sorted and partitioned by. */
export function isOrdered(column) {
  return TYPES[column.type].transforms !== undefined
}
