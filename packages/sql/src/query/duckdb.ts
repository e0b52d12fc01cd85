import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api'
import { abortError, type ErrorCode, FirnlakeError, messageOf, throwIfAborted } from '@firnlake/model/errors'
import { newUuid, systemRuntime } from '@firnlake/model/runtime'
import { isOutOfSpace, temporaryFailure } from '@firnlake/model/storage/disk-errors'
import { MISFIT } from './assignment.js'

/** An interrupt that comes before its query has started is lost, so it is repeated. */
const INTERRUPT_EVERY_MS = 20

/**
 * DuckDB's optimizer sees only empty stand-ins for tables, so the rules that go by row counts are off. So is fetching
 * rows late, as for `ORDER BY … LIMIT`, since DuckDB cannot give us such a plan as JSON.
 */
const SETTINGS = {
  runner: {},
  planner: {
    threads: '1',
    disabled_optimizers: 'statistics_propagation,empty_result_pullup,late_materialization',
  },
} as const

/** DuckDB's errors that blame the statement. Its other errors come from the data, as a failed cast does. */
const STATEMENT_ERRORS = /^(Parser|Binder|Catalog|Syntax|Not implemented) Error/

const instances = new Map<keyof typeof SETTINGS, Promise<DuckDBInstance>>()
/** Connecting takes as long as planning a small query, so one idle connection to each instance is kept. */
const spares: Record<keyof typeof SETTINGS, DuckDBConnection[]> = { runner: [], planner: [] }

/** Runs work on a connection of its own to an in-memory DuckDB, which is loaded on first use. */
export async function withDuckDb<Result>(
  role: keyof typeof SETTINGS,
  signal: AbortSignal | undefined,
  work: (connection: DuckDBConnection) => Promise<Result>,
): Promise<Result> {
  if (!instances.has(role)) instances.set(role, start(role))
  const connection = spares[role].pop() ?? (await (await instances.get(role)!).connect())
  let isReusable = false
  let timer: NodeJS.Timeout | undefined
  const interrupt = (): void => {
    timer = setInterval(() => connection.interrupt(), INTERRUPT_EVERY_MS)
  }
  signal?.addEventListener('abort', interrupt)
  try {
    throwIfAborted(signal)
    const result = await work(connection)
    isReusable = !signal?.aborted
    return result
  } catch (error) {
    throw signal?.aborted ? abortError(signal) : error instanceof FirnlakeError ? error : queryError(error)
  } finally {
    signal?.removeEventListener('abort', interrupt)
    clearInterval(timer)
    if (isReusable && spares[role].length === 0) spares[role].push(connection)
    else connection.closeSync()
  }
}

/** The value of an expression that gives text. */
export async function textOf(connection: DuckDBConnection, expression: string): Promise<string> {
  const result = await connection.run(`SELECT ${expression}`)
  return String(result.getChunk(0).getRows()[0]![0])
}

async function start(role: keyof typeof SETTINGS): Promise<DuckDBInstance> {
  const { DuckDBInstance } = await import('@duckdb/node-api').catch((cause) => {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Queries need DuckDB, which did not load: ${messageOf(cause)}. Install firnlake again on this machine, with optional dependencies.`,
      { cause },
    )
  })
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    // By default it would spill into the working folder.
    temp_directory: join(tmpdir(), `firnlake-spill-${newUuid(systemRuntime)}`),
    ...SETTINGS[role],
  })
  const connection = await instance.connect()
  await connection.run(
    "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET GLOBAL lambda_syntax = 'ENABLE_SINGLE_ARROW'",
  )
  connection.closeSync()
  return instance
}

/** Our error for one of DuckDB's. Its excerpt of the statement is left out, since it shows our rewriting of the user's SQL. */
function queryError(cause: unknown): FirnlakeError {
  // DuckDB writes nothing but results and spills, both to the temporary folder.
  if (/IO Error/.test(messageOf(cause)) && isOutOfSpace(cause))
    return temporaryFailure('STORAGE_FAILED', cause)
  const message = messageOf(cause)
    .replace(/^Failed to [^:]*: /, '')
    .replace(/\n+LINE \d+:.*$/s, '')
    .replace(/ when casting from source column v\d+$/, '. CAST it to DECIMAL(38,0) or DOUBLE')
    .replace(/,? or SET \w+ ?=.*/, '')
  const misfit = `Invalid Input Error: ${MISFIT}`
  if (message.startsWith(misfit))
    return new FirnlakeError('INVALID_VALUE', message.slice(misfit.length), { cause })
  const isUnknownColumn = /^Binder Error: (Referenced column|.* does not have a column named)/.test(message)
  const code: ErrorCode = isUnknownColumn
    ? 'UNKNOWN_COLUMN'
    : STATEMENT_ERRORS.test(message)
      ? 'INVALID_SQL'
      : 'QUERY_FAILED'
  const lines = message
    .replace(/^[\w -]+ Error: /, '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
  const sentences = lines
    .slice(0, 3)
    .map((line) => (/[.?]$/.test(line) ? line : `${line.replace(/[!:]$/, '')}.`))
  return new FirnlakeError(code, `Cannot run the query: ${sentences.join(' ')}`, { cause })
}
