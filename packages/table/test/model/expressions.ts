import { sql } from '@firnlake/firnlake'
import { isOrdered, rowValue, TYPES } from './types.js'

// Each expression comes in two forms: what the table is given, and a function of the model's rows.
// A `sides` list names the rows in reach: `['']` for one table, or `source` and `target` in a merge.

const COMPARISONS = Object.entries({
  '=': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
})

/** Keys have more values than other columns, so that a source finds some of its rows and not others. */
export function randomValue(random, column) {
  if (column.required) return random.below(24)
  return random.chance(0.2) ? null : random.below(8)
}

/** Rows in which each column but the `kept` ones may be left out. */
export function randomRows({ random, model }, kept = []) {
  const leavesOut = random.pick([0, 0, 0.3])
  return random.several(0, 9, () =>
    Object.fromEntries(
      model.columns
        .filter((column) => column.required || kept.includes(column) || !random.chance(leavesOut))
        .map((column) => [column.id, randomValue(random, column)]),
    ),
  )
}

function reference(random, column, sides) {
  const side = random.pick(sides)
  return { text: side ? `${side}.${column.name}` : column.name, read: (rows) => rows[side][column.id] }
}

function literal(column, n) {
  const value = rowValue(column, n)
  if (value === null || TYPES[column.type].isNumber) return String(value)
  return `'${value instanceof Date ? value.toISOString() : value}'`
}

/** `{ text, truth }`, where `truth` gives true, false or null as SQL would. */
function randomCondition(run, sides, depth = 2) {
  const { random, model } = run
  const kind = random.pick([
    'compare',
    'compare',
    'in',
    'null',
    'pair',
    ...(depth ? ['not', 'join', 'join'] : []),
  ])
  if (kind === 'not') {
    const { text, truth } = randomCondition(run, sides, depth - 1)
    return { text: `NOT (${text})`, truth: (rows) => (truth(rows) === null ? null : !truth(rows)) }
  }
  if (kind === 'join') {
    const [word, decisive] = random.pick([
      ['AND', false],
      ['OR', true],
    ])
    const parts = random.several(2, 2, () => randomCondition(run, sides, depth - 1))
    const truth = (rows) => {
      const truths = parts.map((part) => part.truth(rows))
      return truths.includes(decisive) ? decisive : truths.includes(null) ? null : !decisive
    }
    return { text: parts.map(({ text }) => `(${text})`).join(` ${word} `), truth }
  }

  const column = random.pick(kind === 'null' ? model.columns : model.columns.filter(isOrdered))
  const { text, read } = reference(random, column, sides)
  if (kind === 'null') return { text: `${text} IS NULL`, truth: (rows) => read(rows) === null }
  if (kind === 'in') {
    const items = random.several(1, 3, () => randomValue(random, column))
    const otherwise = items.includes(null) ? null : false
    return {
      text: `${text} IN (${items.map((n) => literal(column, n)).join(', ')})`,
      truth: (rows) => (read(rows) === null ? null : items.includes(read(rows)) || otherwise),
    }
  }
  const [operator, holds] = random.pick(COMPARISONS)
  const n = randomValue(random, column) ?? 0
  const other =
    kind === 'pair' && sides.length > 1
      ? reference(random, column, sides)
      : { text: literal(column, n), read: () => n }
  return {
    text: `${text} ${operator} ${other.text}`,
    truth: (rows) =>
      read(rows) === null || other.read(rows) === null ? null : holds(read(rows), other.read(rows)),
  }
}

/** `{ where, holds }`, which is now and then no condition at all. */
export function randomFilter(run, sides, shareWithout) {
  if (run.random.chance(shareWithout)) return { where: undefined, holds: () => true }
  const { text, truth } = randomCondition(run, sides)
  return { where: text, holds: (rows) => truth(rows) === true }
}

/** `{ values, compute }` for some columns and all the `needed` ones. `compute` gives new values by column id. */
export function randomAssignments({ random, model }, sides, needed = []) {
  const some = random.chance(0.15) ? model.columns : random.several(1, 2, () => random.pick(model.columns))
  const parts = [...new Set([...some, ...needed])].map((column) => {
    const n = randomValue(random, column)
    if (random.chance(0.4)) return { column, given: rowValue(column, n), read: () => n }
    const alike = model.columns.filter(
      (each) => each.type === column.type && (each.required || !column.required),
    )
    const { text, read } = reference(random, random.pick(alike), sides)
    if (!TYPES[column.type].isNumber || random.chance(0.5)) return { column, given: expression(text), read }
    return {
      column,
      given: expression(`${text} + 1`),
      read: (rows) => (read(rows) === null ? null : read(rows) + 1),
    }
  })
  return {
    values: Object.fromEntries(parts.map(({ column, given }) => [column.name, given])),
    compute: (rows) => Object.fromEntries(parts.map(({ column, read }) => [column.id, read(rows)])),
  }
}

function expression(text) {
  return sql(Object.assign([text], { raw: [text] }))
}
