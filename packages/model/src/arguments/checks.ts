import type { PropertyChanges } from '@firnlake/catalog'
import { FirnlakeError, type Moves } from '@firnlake/format'
import {
  copyValue,
  exactInstant,
  ISOLATION_LEVELS,
  rescale,
  show,
  toLocation,
} from '@firnlake/format/internal'
import { decodedPath, givenLocation } from './file-urls.js'

/**
 * A snapshot id: a `bigint`, its decimal text, or a safe integer. `null` is in the type so that a write's
 * result can be passed straight on, and is refused.
 */
export type SnapshotId = bigint | string | number | null

/** A moment: a `Date`, ISO 8601 text (in UTC unless it has a zone), or milliseconds since the epoch. */
export type Moment = Date | string | number

/** The error for an argument that cannot be used. */
export function invalidArgument(message: string): FirnlakeError {
  return new FirnlakeError('INVALID_ARGUMENT', message)
}

/** The error for a call or option that a Delta Lake table cannot have. */
export function onlyForIceberg(
  what: string,
  table: string,
  remedy = 'Convert it with convertTable to use that',
): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `${what} exists only for Iceberg tables, and ${table} is a Delta Lake table. ${remedy}.`,
    { table },
  )
}

/** A misspelt option would otherwise be ignored, and `snapshotID` would quietly read the wrong rows. */
export function checkOptions<Options extends object>(
  call: string,
  options: Options,
  known: readonly (keyof Options & string)[],
): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw invalidArgument(
      `${call} takes an object of options (${known.join(', ')}), but got ${show(options)}.`,
    )
  }
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue
    if (!known.some((option) => option === name)) {
      throw invalidArgument(`${call} has no option ${show(name)}. Its options are ${known.join(', ')}.`)
    }
    OPTION_CHECKS.get(name)?.(name, value)
  }
}

/** Options as they are now, so that the caller may reuse them without awaiting the call. */
export function detachOptions<Options extends object>(options: Options): Options {
  const own = copyValue(options)
  // A copy of a polyfill's signal would never be aborted.
  const signal = (options as { readonly signal?: unknown } | null)?.signal
  return signal && Object.keys(own).includes('signal') ? Object.assign(own, { signal }) : own
}

/** Checks that an argument is text, and not empty. */
export function checkText(name: string, value: unknown): asserts value is string {
  if (typeof value !== 'string' || value === '' || !value.isWellFormed())
    throw invalidArgument(`${name} takes text, but got ${show(value)}.`)
}

/** Checks that an argument can be called. */
export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') throw invalidArgument(`${name} takes a function, but got ${show(value)}.`)
}

type Check = (name: string, value: unknown) => void

function mustBe(wanted: string, holds: (value: unknown) => boolean): Check {
  return (name, value) => {
    if (!holds(value)) throw invalidArgument(`${name} takes ${wanted}, but got ${show(value)}.`)
  }
}

/** An option means the same in every call that has it, so each is checked in one place. */
const OPTION_CHECKS: ReadonlyMap<string, Check> = new Map(
  (
    [
      [
        ['signal'],
        mustBe('an AbortSignal', (value) => typeof (value as AbortSignal | null)?.aborted === 'boolean'),
      ],
      [['onProgress'], checkFunction],
      [
        ['isolation'],
        mustBe("'serializable' or 'snapshot'", (value) => ISOLATION_LEVELS.some((level) => level === value)),
      ],
      [['timestamps'], mustBe("'date' or 'string'", (value) => value === 'date' || value === 'string')],
      [
        [
          'create',
          'durable',
          'ifExists',
          'ifNotExists',
          'mergeSchema',
          'allowNullKeys',
          'dryRun',
          'force',
          'deep',
          'purge',
          'replace',
          'retry',
          'first',
          'allowMissing',
          'escapeFormulas',
          'readOnly',
        ],
        mustBe('true or false', (value) => typeof value === 'boolean'),
      ],
      [
        [
          'maxRefAgeMs',
          'maxSnapshotAgeMs',
          'minSnapshotsToKeep',
          'pollMs',
          'retainLast',
          'targetFileBytes',
          'minInputFiles',
          'maxBodyBytes',
        ],
        mustBe(
          'a whole number of at least 1',
          (value) => Number.isSafeInteger(value) && (value as number) >= 1,
        ),
      ],
      [['branch', 'ref', 'name', 'location', 'warehouse', 'before', 'after', 'doc'], checkText],
      [['properties', 'summary', 'relocate'], checkTextMap],
    ] satisfies [string[], Check][]
  ).flatMap(([names, check]) => names.map((name) => [name, check] as const)),
)

/** Checks that an optional argument is a list of text. */
export function checkTextList(name: string, value: unknown, example: string): void {
  if (value === undefined || (Array.isArray(value) && value.every((item) => typeof item === 'string'))) return
  throw invalidArgument(`${name} takes an array of text, such as ${example}, but got ${show(value)}.`)
}

/** Checks that an optional argument is an object of text. */
export function checkTextMap(name: string, value: unknown): void {
  if (value === undefined) return
  if (typeof value !== 'object' || value === null || Symbol.iterator in value) {
    throw invalidArgument(`${name} takes an object whose values are text, but got ${show(value)}.`)
  }
  for (const [key, item] of Object.entries(value)) {
    if (typeof item !== 'string')
      throw invalidArgument(`In ${name}, ${show(key)} must be text, but is ${show(item)}.`)
  }
}

/** Reads a snapshot id without ever rounding it. */
export function toSnapshotId(id: SnapshotId): bigint {
  const isExact =
    typeof id === 'bigint' || Number.isSafeInteger(id) || (typeof id === 'string' && /^-?\d{1,20}$/.test(id))
  if (isExact && BigInt(id!) >= -(2n ** 63n) && BigInt(id!) < 2n ** 64n) return BigInt(id!)
  throw invalidArgument(
    Number.isInteger(id)
      ? `The snapshot id ${id} is a number beyond 2^53, so it has lost digits. Pass it as a bigint or as text.`
      : `${show(id)} is not a snapshot id. Pass a 64-bit id from the table's history, as a bigint or as text.`,
  )
}

/** Reads the number of a Delta Lake version. */
export function toVersion(version: unknown): number {
  const isWhole =
    ['number', 'bigint', 'string'].includes(typeof version) && /^\d{1,15}$/.test(String(version))
  if (isWhole) return Number(version)
  throw invalidArgument(`${show(version)} is not a version. Pass a whole number from the table's history.`)
}

/** Reads a moment as milliseconds since the epoch. */
export function toTimestampMs(moment: Moment): number {
  if (typeof moment === 'number' && Math.abs(moment) <= 8.64e15) return moment
  const instant = exactInstant(moment)
  if (!instant) {
    throw invalidArgument(
      `${show(moment)} is not a time. Pass a Date, or text such as '2024-03-10T10:00:00Z'.`,
    )
  }
  // Commits are timed in whole milliseconds, so any fraction compares with them as a half does.
  const { floor, exact } = rescale(instant, 3)
  return Number(floor) + (exact ? 0 : 0.5)
}

/** Checks `{ set, remove }`. */
export function checkPropertyChanges(call: string, changes: PropertyChanges): void {
  checkOptions(call, changes, ['set', 'remove'])
  checkTextMap('set', changes.set)
  checkTextList('remove', changes.remove, "['owner']")
}

/** Reads the `relocate` option. */
export function toMoves(relocate: Readonly<Record<string, string>> = {}): Moves {
  const moves = Object.entries(relocate).map(([from, to]) => [from, toLocation(givenLocation(to))] as const)
  // The old folder is gone, so the disk cannot tell whether its escapes were meant. Recorded paths match either way.
  const decoded = moves.map(([from, to]) => [decodedPath(from) ?? from, to] as const)
  return Object.fromEntries([...decoded, ...moves])
}

/** An argument that was ignored could send a change to the wrong rows or branch, as in `update({ set }, { where })`. */
export function checkNoMore(call: string, extra: readonly unknown[]): void {
  if (extra.every((value) => value === undefined)) return
  const remedy =
    call === 'update'
      ? 'Put set, where and any other options in one object'
      : 'Check the call against the documentation'
  throw invalidArgument(`${call} was given more arguments than it takes, and did nothing. ${remedy}.`)
}
