import { POSITION_PREFIX as PREFIX } from '@firnlake/format/metadata/corrected-times'
import type { TableState } from '@firnlake/format/metadata/history'
import { readSnapshot, type Snapshot, snapshotToJson } from '@firnlake/format/metadata/snapshot'
import { CONSUMER_TAG_PREFIX } from '@firnlake/format/update/former-ref-heads'
import { type Change, propertyUpdates, type Update } from '@firnlake/format/update/operation'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { JsonReader, parseJson, stringifyJson } from '@firnlake/model/json'
import type { LogPlace } from './log-places.js'

// A consumer is a table property, which is the truth, and a tag on its position, which makes every engine's expiry
// keep that snapshot. One commit sets both.

/** The last version of a dropped consumer, if a wrong clock put that above where a new one of its name would start. */
const DROPPED_PREFIX = 'firnlake.dropped-position.'
/** Engines compare `max-ref-age-ms` with the age of the tagged snapshot, which may be old however alive the consumer is. */
const FOR_EVER_MS = 2n ** 63n - 1n

/** How far a consumer has come. */
export interface Position {
  /** `undefined` before a table's first snapshot. */
  readonly snapshotId: bigint | undefined
  /** The last entry of the snapshot log that it has reached. A snapshot alone would not say, as a rollback logs it again. */
  readonly logged: LogPlace
  /** The version of the step that led here. */
  readonly version: bigint
  /** The version of the last step that changed rows. `undefined` if there has been none since the reset. */
  readonly delivered: bigint | undefined
  /** Whether the snapshot's own rows have yet to be read. */
  readonly isStart: boolean
}

/** What a table records of a consumer. */
export interface Consumer extends Position {
  readonly name: string
  readonly branch: string
  /** The version that it was given when it was made or last reset. An acknowledgement from before that has another. */
  readonly resetVersion: bigint
  /** When its oldest unread commit landed, if that commit may leave the metadata. */
  readonly unreadSinceMs?: number
  /** The snapshot at its position, if that was thinned before it was acknowledged. Its files wait out the grace period. */
  readonly thinned?: Snapshot
}

/** The names of a table's consumers. */
export function consumerNames({ metadata }: TableState): string[] {
  return Object.keys(metadata.properties).flatMap((key) =>
    key.startsWith(PREFIX) ? key.slice(PREFIX.length) : [],
  )
}

/** A table's consumers. */
export function consumersOf(table: TableState): Consumer[] {
  return consumerNames(table).map((name) => findConsumer(table, name)!)
}

/** The consumer of that name, if there is one. */
export function findConsumer(table: TableState, name: string): Consumer | undefined {
  const text = table.metadata.properties[PREFIX + name]
  if (text === undefined) return undefined
  try {
    const json = new JsonReader(parseJson(text), PREFIX + name)
    return {
      name,
      branch: json.string('branch'),
      snapshotId: json.optional('long', 'snapshot-id'),
      logged: {
        writtenMs: json.integer('logged-ms'),
        snapshotId: json.optional('long', 'logged-id'),
        repeats: json.optional('integer', 'logged-repeats') ?? 0,
      },
      version: json.long('version'),
      delivered: json.optional('long', 'delivered'),
      isStart: json.has('start'),
      resetVersion: json.long('reset'),
      unreadSinceMs: json.optional('integer', 'unread-since-ms'),
      thinned: json.has('thinned') ? readSnapshot(json.object('thinned')) : undefined,
    }
  } catch (cause) {
    throw new FirnlakeError(
      'CORRUPT_METADATA',
      `The property ${show(PREFIX + name)} of ${table.name} is not a consumer's position. Drop the consumer ${show(name)}.`,
      { table: table.name, cause },
    )
  }
}

/** The change that records a consumer, and tags its snapshot if `isHeld` and the table still has that. */
export async function saveConsumer(table: TableState, consumer: Consumer, isHeld = true): Promise<Change> {
  const { name, snapshotId, logged, thinned } = consumer
  const text = stringifyJson({
    branch: consumer.branch,
    'snapshot-id': snapshotId,
    'logged-ms': logged.writtenMs,
    'logged-id': logged.snapshotId,
    'logged-repeats': logged.repeats || undefined,
    version: consumer.version,
    delivered: consumer.delivered,
    start: consumer.isStart || undefined,
    reset: consumer.resetVersion,
    'unread-since-ms': consumer.unreadSinceMs,
    thinned: thinned && snapshotToJson({ ...thinned, summary: undefined }),
  })
  const isTagged = isHeld && snapshotId !== undefined && (await table.history.snapshot(snapshotId))
  const set = table.metadata.properties[PREFIX + name] === text ? [] : [[PREFIX + name, text] as const]
  const unset = droppedVersion(table, name) === undefined ? [] : [DROPPED_PREFIX + name]
  return withTag(table, name, isTagged ? snapshotId : undefined, propertyUpdates(set, unset))
}

/** The change that forgets a consumer, but for a version that the next of its name has to start above. */
export function removeConsumer(
  table: TableState,
  name: string,
  version: bigint | undefined,
): Promise<Change> {
  const set = version === undefined ? [] : [[DROPPED_PREFIX + name, String(version)] as const]
  return withTag(table, name, undefined, propertyUpdates(set, [PREFIX + name]))
}

/** The version that `removeConsumer` kept. */
export function droppedVersion({ metadata }: TableState, name: string): bigint | undefined {
  const text = metadata.properties[DROPPED_PREFIX + name] ?? ''
  return /^\d+$/.test(text) ? BigInt(text) : undefined
}

async function withTag(
  table: TableState,
  consumer: string,
  snapshotId: bigint | undefined,
  updates: readonly Update[],
): Promise<Change> {
  const name = CONSUMER_TAG_PREFIX + consumer
  const tagged = (await table.history.ref(name))?.snapshotId
  if (tagged === snapshotId) return { updates, requirements: [] }
  const move: Update =
    snapshotId === undefined
      ? { action: 'remove-snapshot-ref', name }
      : { action: 'set-snapshot-ref', name, ref: { type: 'tag', snapshotId, maxRefAgeMs: FOR_EVER_MS } }
  return {
    updates: [...updates, move],
    requirements: [{ type: 'assert-ref-snapshot-id', ref: name, snapshotId: tagged }],
  }
}
