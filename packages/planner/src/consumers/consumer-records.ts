import type { TableState } from '@firnlake/format/metadata/history'
import { readSnapshot, type Snapshot, snapshotToJson } from '@firnlake/format/metadata/snapshot'
import { CONSUMER_TAG_PREFIX } from '@firnlake/format/update/former-ref-heads'
import { type Change, propertyUpdates, type Update } from '@firnlake/format/update/operation'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { JsonReader, parseJson, stringifyJson } from '@firnlake/model/json'

// A consumer is a table property, which is the truth, and a tag on its position, which makes every engine's expiry
// keep that snapshot. One commit sets both.
const PREFIX = 'firnlake.position.'
/** Engines compare `max-ref-age-ms` with the age of the tagged snapshot, which may be old however alive the consumer is. */
const FOR_EVER_MS = 2n ** 63n - 1n

/** How far a consumer has come. */
export interface Position {
  /** `undefined` before a table's first snapshot. */
  readonly snapshotId: bigint | undefined
  /** The last entry of the snapshot log that it has reached. A snapshot alone would not say, as a rollback logs it again. */
  readonly logged: { readonly timestampMs: number; readonly snapshotId: bigint | undefined }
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
      logged: { timestampMs: json.integer('logged-ms'), snapshotId: json.optional('long', 'logged-id') },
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
    'logged-ms': logged.timestampMs,
    'logged-id': logged.snapshotId,
    version: consumer.version,
    delivered: consumer.delivered,
    start: consumer.isStart || undefined,
    reset: consumer.resetVersion,
    'unread-since-ms': consumer.unreadSinceMs,
    thinned: thinned && snapshotToJson({ ...thinned, summary: undefined }),
  })
  const isTagged = isHeld && snapshotId !== undefined && (await table.history.snapshot(snapshotId))
  const set = table.metadata.properties[PREFIX + name] === text ? [] : [[PREFIX + name, text] as const]
  return withTag(table, name, isTagged ? snapshotId : undefined, propertyUpdates(set, []))
}

/** The change that forgets a consumer. */
export function removeConsumer(table: TableState, name: string): Promise<Change> {
  return withTag(table, name, undefined, propertyUpdates([], [PREFIX + name]))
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
