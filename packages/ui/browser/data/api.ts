import { keepPreviousData, type UseQueryOptions, type UseQueryResult, useQuery } from '@tanstack/react-query'
import pLimit from 'p-limit'
import type { Answers, Failure, Received } from '../../src/protocol/answers.js'
import type { CallName, Sent } from '../../src/protocol/requests.js'
import { token } from './token.js'

export type Answer<Name extends CallName> = Received<Answers[Name]>

export class CallError extends Error {
  readonly code: string

  constructor({ code, message }: Failure) {
    super(message)
    this.code = code
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof CallError && error.code === code
}

export async function post(
  name: CallName | 'download',
  body: object,
  signal?: AbortSignal,
): Promise<Response> {
  const headers = { authorization: `Bearer ${token()}`, 'content-type': 'application/json' }
  const request = { method: 'POST', headers, body: JSON.stringify(body), signal }
  const response = await fetch(`/api/${name}`, request).catch((error) => {
    if (signal?.aborted) throw error
    throw new CallError({
      code: 'NO_SERVER',
      message: 'The server does not answer. Is firnlake ui still running?',
    })
  })
  if (!response.ok) throw new CallError(await response.json())
  return response
}

export async function call<Name extends CallName>(
  name: Name,
  request: Sent<Name>,
  signal?: AbortSignal,
): Promise<Answer<Name>> {
  return (await post(name, request, signal)).json()
}

type Options<Name extends CallName> = Partial<UseQueryOptions<Answer<Name>>> & {
  /** For a call that may be slow and that many rows make. A browser has six connections, and these get three. */
  readonly inBackground?: boolean
}

const background = pLimit(3)

/** A call's answer. While a changed request is on its way, the last answer stays, as placeholder data. */
export function useCall<Name extends CallName>(
  name: Name,
  request: Sent<Name>,
  { inBackground, ...options }: Options<Name> = {},
): UseQueryResult<Answer<Name>> {
  return useQuery<Answer<Name>>({
    queryKey: [request, name],
    queryFn: ({ signal }) =>
      inBackground ? background(() => call(name, request, signal)) : call(name, request, signal),
    placeholderData: keepPreviousData,
    ...options,
  })
}

/** Asks again and again. Not after a first call that failed, since each try would swap the error for a spinner. */
export function polled(everyMs: number): {
  refetchInterval(query: { state: { data: unknown } }): number | false
} {
  return { refetchInterval: ({ state }) => state.data !== undefined && everyMs }
}

/** For an answer about past commits, which later ones leave alone. An erasure does not, so it goes with its view. */
export const FIXED = { gcTime: 0, meta: { ignoresCommits: true } } as const

/** For an answer that takes listing a table's folder. It is asked for again only after a commit, and then not at once. */
export const COSTLY = {
  refetchInterval: ({ state }: { state: { isInvalidated: boolean } }) => state.isInvalidated && 30_000,
  meta: { isCostly: true },
} as const
