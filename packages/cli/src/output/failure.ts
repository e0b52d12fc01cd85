import { FirnlakeError } from '@firnlake/model/errors'
import { snakeCase, toJson } from './json.js'
import { remark } from './terminal.js'

/** The exit statuses other than success. */
export const EXIT = { failed: 1, usage: 2, interrupted: 130 } as const

/** What the user is told of an error. */
export interface Failure {
  readonly code: string
  readonly message: string
  readonly details: object
}

/** The failure that an error stands for, or `undefined` for a bug in firnlake, whose stack trace should be shown. */
export function failureOf(error: unknown): Failure | undefined {
  if (error instanceof FirnlakeError)
    return error.code === 'ABORTED'
      ? { code: error.code, message: 'Interrupted. No commit was left half made.', details: error.details }
      : error
  if (!(error instanceof Error && 'syscall' in error)) return undefined
  const { code, path, message } = error as NodeJS.ErrnoException
  return {
    code: code === 'ENOENT' ? 'FILE_NOT_FOUND' : 'STORAGE_FAILED',
    message: `${message}.`,
    details: path === undefined ? {} : { file: path },
  }
}

/** Prints a failure on standard error, as one line. */
export function reportFailure({ code, message, details }: Failure, asJson: boolean): void {
  remark(
    asJson
      ? toJson({ error: { code, message, details: snakeCase(details) } })
      : `firnlake: ${message} [${code}]`,
  )
}
