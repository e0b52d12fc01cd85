import { FirnlakeError } from '../errors.js'
import { LIMITS } from '../limits.js'
import { isFloating, type PrimitiveType, typeName } from '../schema/types.js'
import { countCodePoints, skipCodePoints } from '../values/code-points.js'
import { toUnits } from '../values/coerce.js'
import { compareDatums, type Datum, wholeDatum } from '../values/datum.js'
import { type Exact, floorDivide, formatDecimal, rescale } from '../values/decimal.js'
import { civilDate } from '../values/temporal.js'
import { convert, exactly, familyOf, nearestIn, roundTo, storedAs, unify } from './conversions.js'
import {
  BOOLEAN,
  constant,
  constantValue,
  type DatumReader,
  DOUBLE,
  exactType,
  LONG,
  type Scalar,
  STRING,
  scaleOf,
  strict,
  variadic,
} from './scalar.js'
import { invalidSql, type Scope } from './scope.js'

/** A function that expressions can call. */
interface SqlFunction {
  readonly least: number
  readonly most: number
  bind(args: readonly Scalar[], scope: Scope): Scalar
}

/** The argument, if it is of the type's family, in that type. */
export function argument(scalar: Scalar, type: PrimitiveType): Scalar {
  const isOpen = scalar.type.kind === 'unknown' || scalar.text !== undefined
  const losesFraction = type === LONG && (isFloating(scalar.type) || scaleOf(scalar.type) > 0)
  if (isOpen || (familyOf(scalar.type) === familyOf(type) && !losesFraction)) return convert(scalar, type)
  throw invalidSql(`expected ${typeName(type)}, but got ${typeName(scalar.type)}. Cast it`)
}

function typed(
  result: PrimitiveType,
  types: readonly PrimitiveType[],
  apply: (...values: never[]) => Datum,
  least = types.length,
): SqlFunction {
  return {
    least,
    most: types.length,
    bind: (args) =>
      strict(
        result,
        args.map((arg, index) => argument(arg, types[index]!)),
        apply,
      ),
  }
}

/** A function whose arguments are converted to one type, and which handles their nulls itself. */
function ofAlike(
  build: (readers: readonly DatumReader[]) => DatumReader,
  least = 1,
  most = Infinity,
): SqlFunction {
  return {
    least,
    most,
    bind(args) {
      const alike = unify(args, 'mixed')
      return variadic(alike[0]!.type, alike, build)
    },
  }
}

function extreme(sign: 1 | -1): SqlFunction {
  return ofAlike(
    (readers) => (row) =>
      readers.reduce<Datum | null>((best, read) => {
        const value = read(row)
        return value !== null && (best === null || sign * compareDatums(value, best) > 0) ? value : best
      }, null),
  )
}

function asNumber(scalar: Scalar): Scalar {
  if (isFloating(scalar.type)) return scalar
  const isExact = familyOf(scalar.type) === 'number'
  return argument(scalar, isExact ? exactType(scaleOf(scalar.type)) : DOUBLE)
}

/** Rounding works on decimal digits, so that `round(1.005, 2)` is 1.01 for a double too. */
function rounding(toUnits: (value: Exact, digits: number) => bigint, most: number): SqlFunction {
  return {
    least: 1,
    most,
    bind([given, places = constant(LONG, 0n)]) {
      const count = places.fields.length === 0 ? constantValue(argument(places, LONG)) : Number.NaN
      if (!(Math.abs(Number(count)) <= 38))
        throw invalidSql('round takes a fixed number of digits, from -38 to 38')
      const number = asNumber(given!)
      const { type } = number
      if (count === null) return constant(type, null)
      if (isFloating(type)) {
        return strict(type, [number], (value: number) => {
          if (!Number.isFinite(value)) return value
          const rounded = formatDecimal(toUnits(exactly(type, value), Number(count)), Number(count))
          // A zero keeps its sign.
          return nearestIn(type, Number(rounded)) || value * 0
        })
      }
      const scale = scaleOf(type)
      const digits = Math.min(Number(count), scale)
      const shift = 10n ** BigInt(Math.max(0, -digits))
      return strict(
        exactType(Math.max(0, digits)),
        [number],
        (units: bigint) => toUnits({ units, scale }, digits) * shift,
      )
    },
  }
}

function calendar(part: 'year' | 'month' | 'day' | 'hour'): SqlFunction {
  return typed(LONG, [{ kind: 'timestamp' }], (micros: bigint) => {
    const hours = floorDivide(micros, 3_600_000_000n)
    const days = floorDivide(hours, 24n)
    return part === 'hour' ? hours - days * 24n : BigInt(civilDate(Number(days))[part])
  })
}

function clock(type: PrimitiveType): SqlFunction {
  const at = (ms: number): Datum => wholeDatum(type, toUnits(type, { units: BigInt(ms), scale: 3 }).floor)
  return { least: 0, most: 0, bind: (_, { nowMs }) => constant(type, at(nowMs)) }
}

/** Positions count characters from 1, or back from the end if they are negative. */
function substring(text: string, from: bigint, length?: bigint): string {
  const first = from < 0n ? countCodePoints(text) + Number(from) : Number(from) - 1
  const start = skipCodePoints(text, 0, first)
  if (length === undefined) return text.slice(start)
  return text.slice(start, skipCodePoints(text, start, Number(length) + Math.min(0, first)))
}

function requireTextLength(length: number): void {
  if (length <= LIMITS.computedCharacters) return
  throw new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    `computed text grows past the limit of ${LIMITS.computedCharacters} characters; build so long a value outside SQL`,
  )
}

/** `split` and `replaceAll` list every match, so a long text goes in blocks of about this many characters. */
const REPLACE_BLOCK = 65_536

function replace(text: string, from: string, to: string): string {
  if (from === '') return text
  const span = REPLACE_BLOCK + 2 * from.length
  let result = ''
  for (let start = 0; start < text.length; ) {
    const parts = text.slice(start, start + span).split(from)
    const rest = parts.at(-1)!
    // A match may begin in the block's last characters, so the next block starts with those.
    const carried = start + span < text.length ? Math.min(rest.length, from.length - 1) : 0
    parts[parts.length - 1] = rest.slice(0, rest.length - carried)
    requireTextLength(parts.reduce((sum, part) => sum + to.length + part.length, result.length - to.length))
    result += parts.join(to)
    start += span - carried
  }
  return result
}

const concat: SqlFunction = {
  least: 1,
  most: Infinity,
  bind: (args) =>
    variadic(
      STRING,
      args.map((arg) => storedAs(arg, STRING, true)),
      (readers) => (row) => {
        let text: string | null = ''
        for (const read of readers) {
          const part = read(row) as string | null
          if (text !== null && part !== null) requireTextLength(text.length + part.length)
          text = text === null || part === null ? null : text + part
        }
        return text
      },
    ),
}

/** The functions, by name. */
export const FUNCTIONS: ReadonlyMap<string, SqlFunction> = new Map(
  Object.entries({
    abs: {
      least: 1,
      most: 1,
      bind(args) {
        const number = asNumber(args[0]!)
        return strict(number.type, [number], (value: number | bigint) =>
          typeof value === 'number' ? Math.abs(value) : value < 0n ? -value : value,
        )
      },
    },
    round: rounding(roundTo, 2),
    floor: rounding((value) => rescale(value, 0).floor, 1),
    ceil: rounding(({ units, scale }) => -rescale({ units: -units, scale }, 0).floor, 1),
    isnan: typed(BOOLEAN, [DOUBLE], Number.isNaN),

    concat,
    length: typed(LONG, [STRING], (text: string) => BigInt(countCodePoints(text))),
    lower: typed(STRING, [STRING], (text: string) => text.toLowerCase()),
    upper: typed(STRING, [STRING], (text: string) => text.toUpperCase()),
    trim: typed(STRING, [STRING], (text: string) => text.replace(/^ +|(?<! ) +$/g, '')),
    substring: typed(STRING, [STRING, LONG, LONG], substring, 2),
    replace: typed(STRING, [STRING, STRING, STRING], replace),
    starts_with: typed(BOOLEAN, [STRING, STRING], (text: string, part: string) => text.startsWith(part)),
    ends_with: typed(BOOLEAN, [STRING, STRING], (text: string, part: string) => text.endsWith(part)),
    contains: typed(BOOLEAN, [STRING, STRING], (text: string, part: string) => text.includes(part)),

    coalesce: ofAlike(
      (readers) => (row) => readers.reduce<Datum | null>((found, read) => found ?? read(row), null),
    ),
    nullif: ofAlike(
      ([left, right]) =>
        (row) => {
          const [value, other] = [left!(row), right!(row)]
          return value !== null && other !== null && compareDatums(value, other) === 0 ? null : value
        },
      2,
      2,
    ),
    least: extreme(-1),
    greatest: extreme(1),

    now: clock({ kind: 'timestamptz' }),
    current_timestamp: clock({ kind: 'timestamptz' }),
    current_date: clock({ kind: 'date' }),
    year: calendar('year'),
    month: calendar('month'),
    day: calendar('day'),
    hour: calendar('hour'),
  } satisfies Record<string, SqlFunction>),
)
