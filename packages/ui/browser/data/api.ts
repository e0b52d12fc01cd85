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

/** For an answer that no later commit changes. */
export const FIXED = { staleTime: Number.POSITIVE_INFINITY, meta: { ignoresCommits: true } } as const

/** For an answer that takes listing a table's folder, which is too much work to repeat for each commit. */
export const COSTLY = { refetchInterval: 30_000, meta: { ignoresCommits: true } } as const
