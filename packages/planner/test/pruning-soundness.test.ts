import { bindFilter, currentSchema, datumToBytes, partitioningOf, sql, transformer } from '@firnlake/format'
import { datumCoercer } from '@firnlake/model/values/coerce'
import { dataFile, newTable } from '@firnlake/testkit/fixtures/metadata'
import { sampled } from '@firnlake/testkit/sweep'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { FilePruner } from '../src/scan/prune-files.js'

// Each list ascends, so a position in it stands for a value, and the reference compares only positions.
const INTS = [-(2 ** 31), 7 - 2 ** 31, 8 - 2 ** 31, -11, -10, -1, 0, 9, 10, 2 ** 31 - 8, 2 ** 31 - 1]
const LONGS = [-(2n ** 63n), 8n - 2n ** 63n, -1n, 0n, 9n, 10n, 2n ** 63n - 8n, 2n ** 63n - 1n]
const TEXTS = ['', 'h', 'he', 'hello', 'help', 'hf', '\uffff', '💰', '💰💰💰']
const DAYS = [
  '1968-12-31',
  '1969-11-30',
  '1969-12-01',
  '1969-12-31',
  '1970-01-01',
  '1970-01-31',
  '1971-01-01',
]
const TIMES = DAYS.flatMap((day) => [`${day}T00:00`, `${day}T00:00:00.000001`, `${day}T23:59:59.999999`])
const CASES = [
  ['int', INTS, ['c', 'truncate(10, c)', 'truncate(3, c)', 'bucket(3, c)', 'void(c)']],
  ['long', LONGS, ['truncate(10, c)']],
  ['double', [-Infinity, -1, 0, 1, Infinity, Number.NaN], ['c']],
  ['decimal(3,2)', ['-9.99', '-0.51', '-0.50', '0', '0.49', '0.50', '9.99'], ['truncate(50, c)']],
  ['string', TEXTS, ['c', 'truncate(2, c)', 'bucket(3, c)']],
  ['date', DAYS, ['year(c)', 'month(c)', 'day(c)']],
  ['timestamptz', TIMES, ['month(c)', 'day(c)', 'hour(c)']],
].flatMap(([type, values, terms]) => terms.map((term) => [type, term, values]))

/** Filters, each with SQL's three-valued answer for a position or null. */
function filters(values) {
  const position = fc.nat(values.length - 1)
  const strict = (filter, holds) => ({ filter, answer: (row) => (row === null ? null : holds(row)) })
  const leaves = [
    position.map((i) => strict(sql`c = ${values[i]}`, (row) => row === i)),
    position.map((i) => strict(sql`c < ${values[i]}`, (row) => row < i)),
    position.map((i) => strict(sql`c > ${values[i]}`, (row) => row > i)),
    fc
      .array(position, { minLength: 1, maxLength: 3 })
      .map((list) => strict(sql`c IN (${list.map((i) => values[i])})`, (row) => list.includes(row))),
    fc.constant({ filter: sql`c IS NULL`, answer: (row) => row === null }),
  ]
  if (values === TEXTS) {
    const startsWith = (i) =>
      strict(sql`starts_with(c, ${values[i]})`, (row) => values[row].startsWith(values[i]))
    leaves.push(position.map(startsWith))
  }
  const not = ({ filter, answer }) => ({
    filter: sql`NOT (${filter})`,
    answer: (row) => (answer(row) === null ? null : !answer(row)),
  })
  const and = ([a, b]) => ({
    filter: sql`(${a.filter}) AND (${b.filter})`,
    answer: (row) => (b.answer(row) === false ? false : a.answer(row) && b.answer(row)),
  })
  const maybeNot = (inner) => fc.oneof(inner, inner.map(not))
  const leaf = maybeNot(fc.oneof(...leaves))
  return fc.oneof(leaf, maybeNot(fc.tuple(leaf, leaf).map(and)))
}

sampled(test, { oneIn: 3 }).each(CASES)(
  '%s by %s: no match is skipped, and no other row is vouched for',
  (typeName, term, values) => {
    const { metadata } = newTable({ c: typeName }, { partitionBy: [term] })
    const [schema, partitioning] = [currentSchema(metadata), partitioningOf(metadata)]
    const { type } = schema.fields[0]
    const datums = values.map(datumCoercer(type))
    const partitions = datums.map(transformer(partitioning.spec.fields[0].transform, type))

    const fileOf = (rows, hasMetrics) => {
      const ordinary = rows.filter((row) => row !== null && !Number.isNaN(values[row]))
      const nulls = rows.filter((row) => row === null).length
      const bound = (pick) =>
        ordinary.length > 0 ? { 1: datumToBytes(type, datums[pick(...ordinary)]) } : {}
      const metrics = hasMetrics && {
        valueCounts: { 1: rows.length },
        nullCounts: { 1: nulls },
        nanCounts: { 1: rows.length - nulls - ordinary.length },
        lowerBounds: bound(Math.min),
        upperBounds: bound(Math.max),
      }
      return dataFile('/f', { partition: [partitions[rows[0]] ?? null], recordCount: rows.length, metrics })
    }

    let skipped = 0
    const isSound = ({ filter, answer }, drawn, hasMetrics) => {
      const rows = drawn.filter((row) => Object.is(partitions[row] ?? null, partitions[drawn[0]] ?? null))
      const file = fileOf(rows, hasMetrics)
      const pruner = new FilePruner(bindFilter(filter, schema), partitioning)
      const answers = rows.map(answer)
      if (pruner.mustMatch(file)) expect(answers).toEqual(rows.map(() => true))
      if (pruner.partitionMightMatch(file) && pruner.metricsMightMatch(file)) return
      skipped++
      expect(answers).not.toContain(true)
    }
    const rows = fc.array(fc.option(fc.nat(values.length - 1)), { minLength: 1, maxLength: 6 })
    fc.assert(fc.property(filters(values), rows, fc.boolean(), isSound), { seed: 5, numRuns: 400 })
    expect(skipped).toBeGreaterThan(30)
  },
)
