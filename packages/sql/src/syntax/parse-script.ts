import type { Filter } from '@firnlake/model/expression/sql-template'
import { didYouMean } from '@firnlake/table/arguments/suggest'
import type { SqlParams } from '@firnlake/table/scan/sql-result'
import { parseAlterNamespace, parseAlterTable, parseComment } from './parse-alter.js'
import { parseDelete, parseMerge, parseTruncate, parseUpdate } from './parse-change.js'
import { NAMESPACE_WORDS, parseCreate, parseDrop, parseReplaceTable } from './parse-create.js'
import { parseInsert } from './parse-insert.js'
import { parseCall, parseOptimize, parseRestore, parseVacuum } from './parse-maintenance.js'
import { parseSet } from './parse-set.js'
import { parseDescribe, parseShow } from './parse-show.js'
import { parseViewStatement } from './parse-views.js'
import { readQuery } from './queries.js'
import { TokenCursor } from './token-cursor.js'
import { invalidStatement, isName, splitStatements, startsQuery, type Token } from './tokens.js'
import type { Statement } from './tree.js'

/** Reads the rest of a statement, after the words that it starts with. */
type Parser = (cursor: TokenCursor) => Statement

/** Every statement that is not a query, by the words that it starts with. */
const PARSERS: Readonly<Record<string, Parser>> = {
  INSERT: parseInsert,
  UPDATE: parseUpdate,
  'DELETE FROM': parseDelete,
  'MERGE INTO': parseMerge,
  TRUNCATE: parseTruncate,
  CREATE: parseCreate,
  'REPLACE TABLE': parseReplaceTable,
  'ALTER TABLE': parseAlterTable,
  'ALTER NAMESPACE': parseAlterNamespace,
  'ALTER SCHEMA': parseAlterNamespace,
  'ALTER DATABASE': parseAlterNamespace,
  'COMMENT ON': parseComment,
  DROP: parseDrop,
  SHOW: parseShow,
  DESCRIBE: parseDescribe,
  DESC: parseDescribe,
  RESTORE: parseRestore,
  OPTIMIZE: parseOptimize,
  VACUUM: parseVacuum,
  CALL: parseCall,
  USE(cursor) {
    if (isName(cursor.tokens[cursor.index + 1])) cursor.accept(...NAMESPACE_WORDS)
    return { kind: 'use', namespace: cursor.path("a namespace's name") }
  },
  SET: parseSet,
  EXPLAIN: (cursor) => ({ kind: 'explain', query: readQuery(cursor) }),
}

/** Every statement of some SQL, with the parameters' values in them. */
export function parseScript(source: Filter, params?: SqlParams): Statement[] {
  return splitStatements(source, params).map(parseStatement)
}

function parseStatement(tokens: readonly Token[]): Statement {
  const cursor = new TokenCursor(tokens)
  const statement: Statement = startsQuery(cursor.next)
    ? { kind: 'query', query: readQuery(cursor) }
    : (parseViewStatement(cursor) ??
      PARSERS[cursor.accept(...Object.keys(PARSERS)) ?? refuseStart(tokens)]!(cursor))
  cursor.expectEnd()
  return statement
}

function refuseStart([first, second]: readonly Token[]): never {
  const { text } = first!
  if (/^(BEGIN|START|COMMIT|ROLLBACK)$/i.test(text))
    throw invalidStatement(
      'each statement is its own commit. To group some, use transaction() in the API; to go back, RESTORE',
      first,
    )
  const starts = ['SELECT', ...Object.keys(PARSERS)]
  const hint = didYouMean(text, starts) || didYouMean(`${text} ${second?.text}`, starts)
  throw invalidStatement(
    `no statement starts like this.${hint} One starts with ${starts.filter((word) => !/^(DESC|ALTER SCHEMA|ALTER DATABASE)$/.test(word)).join(', ')}`,
    first,
  )
}
