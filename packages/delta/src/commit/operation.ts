import { bestEffort, FirnlakeError } from '@firnlake/model/errors'
import { isJsonObject, type Json, type JsonObject, textMembers } from '@firnlake/model/json'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { DeltaState } from '../log/state.js'
import type { Actions } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'

/** A change to a table, as a function from its latest version to the actions of the next. */
export interface DeltaOperation {
  /** Written beforehand. The commit flushes them, or deletes them if it fails. */
  readonly files?: StagedFiles
  /**
   * `undefined` if there is nothing to change. Raises `COMMIT_CONFLICT` if the work has to be done again. Returning the
   * same object as last time lets the log entry be reused.
   */
  plan(latest: DeltaState): Promise<Actions | undefined>
}

/**
 * What `commitInfo` says of an operation, under the names that other engines show.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#commit-provenance-information
 */
export interface Provenance {
  readonly operation: string
  readonly parameters?: Readonly<Record<string, string>>
  readonly metrics?: Readonly<Record<string, string>>
  /** The caller's own summary. It and the message are stored as `userMetadata`. */
  readonly summary?: Readonly<Record<string, string>>
  readonly message?: string
  /** Stored as `userName`. */
  readonly author?: string
  /** Whether it only adds rows, without having read any. */
  readonly isBlindAppend?: boolean
}

/** The `commitInfo` of an operation that started from a version. */
export function commitInfo(readVersion: number | undefined, provenance: Provenance): JsonObject {
  const { operation, parameters = {}, metrics, isBlindAppend = false } = provenance
  return {
    operation,
    operationParameters: parameters,
    operationMetrics: metrics,
    readVersion,
    isBlindAppend,
    ...userInfo(provenance),
  }
}

/** What the caller gave with a write. */
export type UserInfo = Pick<Provenance, 'summary' | 'message' | 'author'>

/** The message's name among the members of a summary. */
const MESSAGE_MEMBER = 'firnlake.message'

/** `userMetadata` is one text: a message as it is, or else a summary as JSON, with any message in it. */
export function userInfo({ summary = {}, message, author }: UserInfo): JsonObject {
  const isPlain = Object.keys(summary).length === 0 && !membersIn(message)
  const userMetadata = isPlain ? message : JSON.stringify({ ...summary, [MESSAGE_MEMBER]: message })
  return { userMetadata, userName: author }
}

/** The inverse of `userInfo`. */
export function userInfoOf({ info }: Actions): UserInfo {
  const [text, author] = [info?.userMetadata, info?.userName].map((value) =>
    typeof value === 'string' ? value : undefined,
  )
  const members = membersIn(text)
  if (!members) return { message: text, author }
  const { [MESSAGE_MEMBER]: message, ...summary } = members
  return { summary, message, author }
}

function membersIn(text: string | undefined): Record<string, string> | undefined {
  const members = text?.trimStart().startsWith('{') ? bestEffort((): Json => JSON.parse(text)) : undefined
  return isJsonObject(members) ? textMembers(members) : undefined
}

/** The operation that replaces a table. Spark's other names for that have these words in them. */
export const REPLACE_TABLE = 'REPLACE TABLE'

/** The operation's name, if its writer gave one. */
export function operationOf({ info }: Actions): string | null {
  return typeof info?.operation === 'string' ? info.operation : null
}

/** The member of `commitInfo` that marks a writer's commit as a moment that nobody chose. */
export const THINNABLE = { firnlakeThinnable: true } as const

/** The error for a true conflict. */
export function conflict({ name: table }: LogPlace, version: number, problem: string): FirnlakeError {
  return new FirnlakeError(
    'COMMIT_CONFLICT',
    `Another commit to ${table} conflicts with this operation, which changed nothing: ${problem}. Run it again.`,
    { table, version },
  )
}
