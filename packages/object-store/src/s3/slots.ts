import pLimit, { type LimitFunction } from 'p-limit'

const REQUESTS_IN_FLIGHT = 64

const limitsByServer = new Map<string, LimitFunction>()

/** Runs a request once few enough are under way to its server, from the whole process. */
export function inSlot<Result>(server: string, request: () => Promise<Result>): Promise<Result> {
  if (!limitsByServer.has(server)) limitsByServer.set(server, pLimit(REQUESTS_IN_FLIGHT))
  return limitsByServer.get(server)!(request)
}
