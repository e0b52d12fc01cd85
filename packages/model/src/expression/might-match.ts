import { firstIndexWhere } from '../collections.js'
import { type Field, isFloating } from '../schema/types.js'
import { compareDatums, type Datum } from '../values/datum.js'
import { truncateValue } from '../values/truncate.js'
import { likePrefix, matchesLike } from './like.js'
import { type ColumnTest, comparisonHolds, type Predicate } from './predicate.js'

/** What is known of a column's values in a manifest, file or row group. What is unknown "may" be there. */
export interface ValueRange {
  /** Bounds leave out nulls and NaNs, and need not be values that occur. */
  readonly lower?: Datum
  readonly upper?: Datum
  readonly mayHaveNull: boolean
  readonly mayHaveNaN: boolean
  /** Whether there may be a value that is neither null nor NaN. */
  readonly mayHaveValue: boolean
}

/** The range of a column that holds one value in every row. */
export function constantRange(value: Datum | null): ValueRange {
  const mayHaveNaN = Number.isNaN(value)
  const bound = value === null || mayHaveNaN ? undefined : value
  return {
    lower: bound,
    upper: bound,
    mayHaveNull: value === null,
    mayHaveNaN,
    mayHaveValue: bound !== undefined,
  }
}

/**
 * False only when no row can satisfy the predicate, like Iceberg Java's `InclusiveMetricsEvaluator`. Manifests, files
 * and row groups are all pruned with it: https://iceberg.apache.org/spec/#scan-planning
 */
export function mightMatch(predicate: Predicate, rangeOf: (field: Field) => ValueRange | undefined): boolean {
  switch (predicate.kind) {
    case 'constant':
      return predicate.holds
    case 'and':
      return predicate.operands.every((operand) => mightMatch(operand, rangeOf))
    case 'or':
      return predicate.operands.some((operand) => mightMatch(operand, rangeOf))
    case 'computed':
      return true
    default: {
      const range = rangeOf(predicate.field)
      return range === undefined || testMightMatch(predicate, range)
    }
  }
}

function testMightMatch(test: ColumnTest, range: ValueRange): boolean {
  if (test.kind === 'isNull') return range.mayHaveNull
  if (range.mayHaveNaN && isFloating(test.field.type) && holdsForNaN(test)) return true
  if (!range.mayHaveValue) return false
  const { lower, upper } = range
  // Old writers recorded NaN as a bound, and some order bytes as signed numbers.
  const inverted = lower !== undefined && upper !== undefined && compareDatums(lower, upper) > 0
  return inverted || Number.isNaN(lower) || Number.isNaN(upper) || mightHoldBetween(test, lower, upper)
}

function holdsForNaN(test: ColumnTest): boolean {
  if (test.kind === 'compare') return comparisonHolds(test.op, compareDatums(Number.NaN, test.value))
  if (test.kind === 'in' || test.kind === 'notIn')
    return Number.isNaN(test.values.at(-1)) === (test.kind === 'in')
  return true
}

function mightHoldBetween(test: ColumnTest, lower: Datum | undefined, upper: Datum | undefined): boolean {
  const fromLower = (value: Datum): number => (lower === undefined ? -1 : compareDatums(lower, value))
  const fromUpper = (value: Datum): number => (upper === undefined ? 1 : compareDatums(upper, value))
  const only = lower !== undefined && fromUpper(lower) === 0 ? lower : undefined
  switch (test.kind) {
    case 'isNull':
    case 'notNull':
      return true
    case 'compare':
      if (test.op === '=') return fromLower(test.value) <= 0 && fromUpper(test.value) >= 0
      if (test.op === '!=') return only === undefined || fromLower(test.value) !== 0
      return comparisonHolds(test.op, test.op[0] === '<' ? fromLower(test.value) : fromUpper(test.value))
    case 'in':
    case 'notIn': {
      const candidate =
        test.values[firstIndexWhere(test.values.length, (index) => fromLower(test.values[index]!) <= 0)]
      const listed = candidate !== undefined && fromUpper(candidate) >= 0
      return test.kind === 'in' ? listed : only === undefined || !listed
    }
    case 'like':
    case 'notLike': {
      if (only !== undefined) return matchesLike(test.pattern, only as string) === (test.kind === 'like')
      const prefix = likePrefix(test.pattern)
      const [low, high] = [lower, upper].map((bound) =>
        bound === undefined
          ? undefined
          : compareDatums(truncateValue(bound as string, prefix.length), prefix.text),
      )
      return test.kind === 'like'
        ? (low ?? -1) <= 0 && (high ?? 1) >= 0
        : !(prefix.suffices && low === 0 && high === 0)
    }
  }
}
