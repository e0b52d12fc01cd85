import { exactIsoString } from './exact-date.js'
import type { RowDifference } from './row-difference.js'

/** What went wrong. Codes are stable across releases; messages are not. */
export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'INVALID_SCHEMA'
  | 'INVALID_PARTITION_SPEC'
  | 'INVALID_FILTER'
  | 'INVALID_SQL'
  | 'QUERY_FAILED'
  | 'INVALID_VALUE'
  | 'VALUE_OUT_OF_RANGE'
  | 'NULL_IN_REQUIRED_COLUMN'
  | 'UNKNOWN_COLUMN'
  | 'MISSING_KEY'
  | 'DUPLICATE_KEY'
  | 'CATALOG_NOT_FOUND'
  | 'NAMESPACE_NOT_FOUND'
  | 'NAMESPACE_EXISTS'
  | 'NAMESPACE_NOT_EMPTY'
  | 'TABLE_NOT_FOUND'
  | 'TABLE_EXISTS'
  | 'TABLE_REPLACED'
  | 'VIEW_NOT_FOUND'
  | 'SNAPSHOT_NOT_FOUND'
  | 'SNAPSHOT_EXPIRED'
  | 'TIME_BEFORE_FIRST_SNAPSHOT'
  | 'REF_NOT_FOUND'
  | 'REF_EXISTS'
  | 'CONSUMER_NOT_FOUND'
  | 'NOT_AN_ANCESTOR'
  | 'COMMIT_CONFLICT'
  | 'REVERT_CONFLICT'
  | 'COMMIT_RETRIES_EXHAUSTED'
  | 'COMMIT_STATE_UNKNOWN'
  | 'TRANSACTION_ENDED'
  | 'TXN_OUT_OF_ORDER'
  | 'CORRUPT_METADATA'
  | 'CORRUPT_MANIFEST'
  | 'CORRUPT_DATA_FILE'
  | 'CORRUPT_LOG'
  | 'LOG_GAP'
  | 'VERSION_VACUUMED'
  | 'FILE_NOT_FOUND'
  | 'STORAGE_FAILED'
  | 'CATALOG_FAILED'
  | 'CATALOG_CLOSED'
  | 'WRITER_CLOSED'
  | 'WRITER_FULL'
  | 'ACCESS_DENIED'
  | 'WAREHOUSE_MOVED'
  | 'READ_ONLY'
  | 'APPEND_ONLY'
  | 'RETENTION_TOO_SHORT'
  | 'GC_DISABLED'
  | 'LOCATION_SHARED'
  | 'UNSUPPORTED_FEATURE'
  | 'ABORTED'

/** The things at fault, for programs that would otherwise have to parse the message. */
export interface ErrorDetails {
  readonly namespace?: string
  readonly table?: string
  /** For a table that does not exist: a similar name that does. */
  readonly suggestion?: string
  /** A tag or branch. */
  readonly ref?: string
  readonly column?: string
  /** Counted from 0, across the whole input of the write. */
  readonly row?: number
  readonly file?: string
  /** Of an imported text file, counted from 1. */
  readonly line?: number
  readonly snapshotId?: bigint
  /** Of a Delta Lake table. */
  readonly version?: number
  /** For a time that a writer has thinned away: the nearest moments on either side that can still be read. */
  readonly keptBefore?: Date
  readonly keptAfter?: Date
  /** For a revert: the first later changes to the same rows, and how many there are in all. */
  readonly conflicts?: readonly RowDifference[]
  readonly conflictCount?: number
  readonly conflictingCommits?: readonly (bigint | number)[]
}

/** Every error that firnlake raises. The message names the cause and the remedy. */
export class FirnlakeError extends Error {
  override readonly name: string = 'FirnlakeError'
  readonly code: ErrorCode
  readonly details: ErrorDetails

  constructor(code: ErrorCode, message: string, context: ErrorDetails & { readonly cause?: unknown } = {}) {
    const { cause, ...details } = context
    super(message, cause === undefined ? undefined : { cause })
    this.code = code
    this.details = details
  }
}

/** Whether `error` is ours and has one of the codes. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): error is FirnlakeError {
  return error instanceof FirnlakeError && codes.includes(error.code)
}

/** For `catch`: an error with one of the codes gives `undefined`, and any other error is raised again. */
export function ignoring(...codes: ErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error
  }
}

/** For `catch`: a missing file gives `undefined`, and any other error is raised again. */
export const unlessMissing: (error: unknown) => undefined = ignoring('FILE_NOT_FOUND')

/** Runs a step whose failure changes nothing for the caller, who then gets `undefined`. */
export function bestEffort<Result>(step: () => Result): Result | undefined {
  try {
    return step()
  } catch {
    return undefined
  }
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Raises `ABORTED` once the signal has fired. */
export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal)
}

/** The error for a call whose signal has fired. */
export function abortError(signal: AbortSignal): FirnlakeError {
  return new FirnlakeError('ABORTED', 'The call was aborted by its signal. No commit was left half made.', {
    cause: signal.reason,
  })
}

/** The error for a handle whose table's name now belongs to another table. */
export function tableReplaced(table: string): FirnlakeError {
  return new FirnlakeError(
    'TABLE_REPLACED',
    `The name ${table} belongs to a different table than when it was loaded. Load the table again.`,
    { table },
  )
}

/** The error for a write whose files have the columns of a table that has been replaced since. */
export function replacedUnderWrite(table: string): FirnlakeError {
  return new FirnlakeError(
    'TABLE_REPLACED',
    `Table ${table} was given other columns by a replacement or a restore during this write, which changed nothing. Write the rows again if they suit those columns.`,
    { table },
  )
}

/** Shows a user's value in a message: short, and with control characters escaped. */
export function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value)
  if (typeof value === 'function') return 'a function'
  if (typeof value !== 'object' || value === null) return String(value)
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? 'an invalid Date' : exactIsoString(value)
  if (value instanceof Uint8Array) return `${value.length} bytes`
  return Array.isArray(value) ? 'an array' : 'an object'
}

/** The error with its table named, if it is about a column or filter and came from code that knows only a schema. */
export function aboutTable(table: string, error: unknown): unknown {
  if (
    !hasCode(error, 'UNKNOWN_COLUMN', 'INVALID_FILTER', 'INVALID_SCHEMA', 'INVALID_PARTITION_SPEC') ||
    error.details.table
  )
    return error
  return new FirnlakeError(error.code, `Table ${table}: ${error.message}`, {
    ...error.details,
    table,
    cause: error.cause,
  })
}

/** The error for an argument that cannot be used. */
export function invalidArgument(
  message: string,
  details?: ErrorDetails & { readonly cause?: unknown },
): FirnlakeError {
  return new FirnlakeError('INVALID_ARGUMENT', message, details)
}

/** The error for a file that only a holder of its key could read. */
export function encrypted(file: string): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `${file} uses table encryption, which firnlake does not support. Read it with an engine that has the keys.`,
    { file },
  )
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

/** The error for a time between two kept moments, whose own commit a writer has thinned away. */
export function thinnedAway(
  table: string,
  asOfMs: number,
  beforeMs: number,
  afterMs: number,
  remedy = 'choose one of those, or pass { nearest: true } (--nearest on the command line) for the first',
): FirnlakeError {
  const [keptBefore, keptAfter] = [new Date(beforeMs), new Date(afterMs)]
  return new FirnlakeError(
    'SNAPSHOT_EXPIRED',
    `What ${table} held at ${show(new Date(asOfMs))} is no longer kept: a writer has thinned that part of its history. The nearest kept moments are ${show(keptBefore)} and ${show(keptAfter)}: ${remedy}.`,
    { table, keptBefore, keptAfter },
  )
}
