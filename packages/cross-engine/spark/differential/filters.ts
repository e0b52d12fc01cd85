// A filter is `{ ours, spark, truth }`: a template, Spark's SQL, and a function of the model's rows that gives
// true, false or null.
import { sql } from 'firnlake'
import { everyField, sparkName } from './fields.js'
import { compare, memberOf, ourValue, sparkValue } from './values.js'

const raw = (text) => sql(Object.assign([text], { raw: [text] }))

const COMPARISONS = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
}

/** The fields that a row has one value of, each with a function that reads it. */
export function readableFields(fields) {
  return everyField(fields)
    .filter(({ isRepeated }) => !isRepeated)
    .map((found) => ({
      ...found,
      read: (row) =>
        [...found.parents, found.field].reduce((value, each) => value && memberOf(value, each), row),
    }))
}

/** A condition that Spark cannot see into, and so applies to rows alone. */
export const unpruned = (condition) => `element_at(array(${condition}), 1)`

const wrapsWhenTruncated = (value) =>
  [-(2n ** 31n), -(2n ** 63n)].some((least) => value >= least && value < least + 10n)

/** Whether Spark prunes wrongly by a test, whoever wrote the files. spark-faults.test.ts shows each case. */
function misleadsSpark(model, { field, path, mayBeNull }, operator, constants = []) {
  const { id, type, pool } = field
  if (/float|double/.test(type) && constants.includes(0)) return true
  if (model.format === 'delta') return false
  const today = everyField(model.fields).find((found) => found.field.id === id)
  if (type === 'uuid' || String(today?.path) !== String(path)) return true
  const isSource = model.sourceIds.has(id)
  // Outside OR and NOT, Spark adds a test for null, which makes up for Iceberg's taking null for the least value.
  if (isSource && operator && mayBeNull) return true
  const wraps = isSource && /int|long/.test(type) && pool.some(wrapsWhenTruncated)
  return /[<>]/.test(operator) && (wraps || pool.includes(Number.NaN))
}

function columnTest({ random, model }, fields, mayBeNull) {
  const all = readableFields(fields)
  // Half of the tests are of a column that the table is or was partitioned by, if there is one.
  const sources = all.filter(({ field }) => model.sourceIds.has(field.id))
  const { field, path, read } = random.pick(sources.length > 0 && random.chance(0.5) ? sources : all)
  const [ours, spark] = [sql.column(...path), sparkName(...path)]
  const unlessNull = (holds) => (row) => (read(row) === null ? null : holds(read(row)))
  const kind = field.children
    ? 'null'
    : random.pick(['compare', 'compare', 'compare', 'in', 'null', 'prefix'])
  const draw = () => ourValue(field, random.pick(field.pool))
  const forSpark = (test, ...about) =>
    misleadsSpark(model, { field, path, mayBeNull }, ...about) ? unpruned(test) : test
  const comparing = (operator, constants) =>
    forSpark(
      `${spark} ${operator} (${constants.map((each) => sparkValue(field, each))})`,
      operator,
      constants,
    )

  if (kind === 'null')
    return {
      ours: sql`${ours} IS NULL`,
      spark: forSpark(`${spark} IS NULL`),
      truth: (row) => read(row) === null,
    }
  if (kind === 'in') {
    const items = random.several(1, 3, draw)
    return {
      ours: sql`${ours} IN (${items})`,
      spark: comparing('IN', items),
      truth: unlessNull((value) => items.some((item) => compare(field.type, value, item) === 0)),
    }
  }
  if (kind === 'prefix' && field.type === 'string') {
    const prefix = [...draw()].slice(0, random.pick([1, 2, 16, 17])).join('')
    return {
      ours: sql`starts_with(${ours}, ${prefix})`,
      spark: forSpark(`startswith(${spark}, ${sparkValue(field, prefix)})`, 'LIKE'),
      truth: unlessNull((value) => value.startsWith(prefix)),
    }
  }
  const [operator, constant] = [random.pick(Object.keys(COMPARISONS)), draw()]
  return {
    ours: sql`${ours} ${raw(operator)} ${constant}`,
    spark: comparing(operator, [constant]),
    truth: unlessNull((value) => COMPARISONS[operator](compare(field.type, value, constant))),
  }
}

export function randomFilter(run, fields, depth = 2, mayBeNull = false) {
  const kind = depth > 0 && run.random.chance(0.4) && run.random.pick(['NOT', 'AND', 'OR'])
  if (!kind) return columnTest(run, fields, mayBeNull)
  const [left, right] = run.random.several(2, 2, () =>
    randomFilter(run, fields, depth - 1, mayBeNull || kind !== 'AND'),
  )
  if (kind === 'NOT') {
    const truth = (row) => (left.truth(row) === null ? null : !left.truth(row))
    return { ours: sql`NOT (${left.ours})`, spark: `NOT (${left.spark})`, truth }
  }
  const decisive = kind === 'OR'
  return {
    ours: sql`(${left.ours}) ${raw(kind)} (${right.ours})`,
    spark: `(${left.spark}) ${kind} (${right.spark})`,
    truth(row) {
      const truths = [left.truth(row), right.truth(row)]
      return truths.includes(decisive) ? decisive : truths.includes(null) ? null : !decisive
    },
  }
}

/** A filter that keeps some of the rows and not all, if a few tries find one. */
export function dividingFilter(run, fields, rows) {
  const filters = run.random.several(6, 6, () => randomFilter(run, fields))
  return filters.find(({ truth }) => rows.some(truth) && !rows.every(truth)) ?? filters[0]
}
