import { getOrCreate } from '@firnlake/model/collections'
import { settings } from '@firnlake/model/properties/table-properties'
import { commitTime } from '../log/commit-times.js'
import type { DeltaLog } from '../log/delta-log.js'
import { type DeltaState, NO_TXN_VERSION } from '../log/state.js'
import { changesRows, NEVER_EXPIRES_MS, type Txn } from '../protocol/actions.js'
import { oldestVersion } from '../protocol/log-files.js'

// A consumer is three `txn` actions, which no other engine's commit conflicts with, and which a restore leaves alone.
const POSITION = 'firnlake.consumer.'
const STAGE = 'firnlake.consumer-stage.'
const RESETS = 'firnlake.consumer-resets.'

/** Whether a consumer has yet to read its position's own rows, has read nothing after its position, or has acknowledged that. */
const STAGES = ['start', 'placed', 'acknowledged'] as const

/** What a table records of a consumer. */
export interface Consumer {
  readonly name: string
  /** The version that it has read up to, or that it starts with. */
  readonly position: number
  readonly stage: (typeof STAGES)[number]
  /** How often the name has been reset, or used again after a drop. */
  readonly resets: bigint
}

/** What upkeep has to keep for one consumer. */
export interface ConsumerHold {
  /** The version that it has read up to. The log must be able to give the changes after this one. */
  readonly position: number
  /** The oldest version whose data files it may still read. */
  readonly oldestNeeded: number
}

/** How far behind a consumer is. */
export interface Lag extends ConsumerHold {
  /** When the oldest commit that it has yet to read landed. */
  readonly sinceMs: number | undefined
  /** Whether it has passed its limit, or its position has left the log. */
  readonly isExpired: boolean
}

/** The consumer of that name, if there is one. */
export function findConsumer(state: DeltaState, name: string): Consumer | undefined {
  const position = state.txnVersion(POSITION + name)
  if (position === undefined) return undefined
  const stage = STAGES[Number(state.txnVersion(STAGE + name))] ?? 'acknowledged'
  return { name, position: Number(position), stage, resets: state.txnVersion(RESETS + name) ?? 0n }
}

/** A table's consumers. */
export function consumersOf(state: DeltaState): Consumer[] {
  return [...state.txns.keys()].flatMap(
    (appId) => (appId.startsWith(POSITION) && findConsumer(state, appId.slice(POSITION.length))) || [],
  )
}

/** The count of resets for a consumer of that name that starts now. */
export function nextResets(state: DeltaState, name: string): bigint {
  return (state.txnVersion(RESETS + name) ?? -1n) + 1n
}

/** The actions that record a consumer. */
export function consumerTxns({ name, position, stage, resets }: Consumer): Txn[] {
  return [
    { appId: POSITION + name, version: BigInt(position) },
    { appId: STAGE + name, version: BigInt(STAGES.indexOf(stage)) },
    { appId: RESETS + name, version: resets },
  ].map((txn) => ({ ...txn, lastUpdated: NEVER_EXPIRES_MS }))
}

/** The action that forgets a consumer. Its count of resets stays, so that a new one of that name gets higher versions. */
export function droppedConsumerTxn(name: string): Txn {
  return { appId: POSITION + name, version: NO_TXN_VERSION }
}

/** The holds of the consumers that are within their limit. */
export async function consumerHolds(
  log: DeltaLog,
  latest: DeltaState,
  nowMs: number,
): Promise<ConsumerHold[]> {
  const holds: ConsumerHold[] = []
  for (const consumer of consumersOf(latest)) {
    const { position, oldestNeeded, isExpired } = await lagOf(log, latest, consumer, nowMs)
    if (!isExpired) holds.push({ position, oldestNeeded })
  }
  return holds
}

/** How far the search for a consumer's oldest unread commit has come. */
interface Search {
  /** Tells the position from the same version of a table that has replaced this one. */
  readonly key: string
  /** No commit from the position up to here changes rows. */
  idleUpTo: number
  sinceMs?: number
}

const searches = new WeakMap<DeltaLog, Map<string, Search>>()

/** Works out how far behind a consumer is. While its position stays the same, no commit is read twice. */
export async function lagOf(
  log: DeltaLog,
  latest: DeltaState,
  consumer: Consumer,
  nowMs: number,
): Promise<Lag> {
  const { name, position, stage, resets } = consumer
  const known = getOrCreate(searches, log, () => new Map<string, Search>())
  const key = [latest.metadata.id, position, stage, resets].join()
  const earlier = known.get(name)
  const search: Search = earlier?.key === key ? { ...earlier } : { key, idleUpTo: position }
  let isLost = false
  while (search.sinceMs === undefined && search.idleUpTo < latest.version) {
    const version = search.idleUpTo + 1
    const commit = await log.commit(version)
    if (!commit) {
      // If the commit was thinned, the kept version before it says when it landed. If it was cleaned up, nothing does.
      const kept = await log.kept.find(search.idleUpTo)
      isLost = !kept
      search.sinceMs =
        kept?.untilMs ?? (await commitTime(log, oldestVersion(await log.refreshListing()))) ?? nowMs
    } else if (stage === 'start' || changesRows(commit))
      search.sinceMs = (await commitTime(log, version)) ?? nowMs
    else search.idleUpTo = version
  }
  if (!isLost) known.set(name, search)
  const { sinceMs, idleUpTo } = search
  const isLate = nowMs - (sinceMs ?? nowMs) > settings.consumerMaxLagMs(latest.metadata.configuration)
  return { position, oldestNeeded: Math.min(idleUpTo, latest.version), sinceMs, isExpired: isLate || isLost }
}
