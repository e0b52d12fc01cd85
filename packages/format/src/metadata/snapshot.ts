import type { JsonObject, JsonReader } from '@firnlake/model/json'

/** The branch that a table's current snapshot is the head of. */
export const MAIN_BRANCH = 'main'

/** The table's files at one moment. Only an erasure changes it. https://iceberg.apache.org/spec/#snapshots */
export interface Snapshot {
  readonly snapshotId: bigint
  readonly parentId?: bigint
  /** 0 in format version 1. */
  readonly sequenceNumber: number
  readonly timestampMs: number
  readonly manifestList?: string
  /** What early version 1 snapshots have instead of a manifest list. */
  readonly manifests?: readonly string[]
  /** Includes `operation`. Version 1 may leave it out. */
  readonly summary?: Readonly<Record<string, string>>
  readonly schemaId?: number
  /** Version 3 gives the snapshot's new rows the `addedRows` ids from this one on. */
  readonly firstRowId?: bigint
  readonly addedRows?: number
  readonly extra?: JsonObject
}

/**
 * A name for a snapshot: a tag stays where it is put, and a branch moves with its commits.
 * https://iceberg.apache.org/spec/#snapshot-references
 */
export interface SnapshotRef {
  readonly snapshotId: bigint
  readonly type: 'branch' | 'tag'
  readonly minSnapshotsToKeep?: number
  readonly maxSnapshotAgeMs?: bigint
  readonly maxRefAgeMs?: bigint
  readonly extra?: JsonObject
}

/** The moment at which a snapshot became current. A rollback logs its target again. */
export interface SnapshotLogEntry {
  readonly snapshotId: bigint
  readonly timestampMs: number
  readonly extra?: JsonObject
}

/** Reads a snapshot from its JSON form. */
export function readSnapshot(json: JsonReader): Snapshot {
  const parentId = json.optional('long', 'parent-snapshot-id')
  const inline = !json.has('manifest-list') && json.has('manifests')
  return {
    snapshotId: json.long('snapshot-id'),
    parentId: parentId === -1n ? undefined : parentId,
    sequenceNumber: json.optional('integer', 'sequence-number') ?? 0,
    timestampMs: json.integer('timestamp-ms'),
    manifestList: inline ? undefined : json.string('manifest-list'),
    manifests: inline ? json.array('manifests').map(String) : undefined,
    summary: json.optional('stringMap', 'summary'),
    schemaId: json.optional('integer', 'schema-id'),
    firstRowId: json.optional('long', 'first-row-id'),
    addedRows: json.optional('integer', 'added-rows'),
    extra: json.rest(),
  }
}

/** A snapshot in its JSON form. */
export function snapshotToJson(snapshot: Snapshot): JsonObject {
  return {
    'snapshot-id': snapshot.snapshotId,
    'parent-snapshot-id': snapshot.parentId,
    'sequence-number': snapshot.sequenceNumber || undefined,
    'timestamp-ms': snapshot.timestampMs,
    'manifest-list': snapshot.manifestList,
    manifests: snapshot.manifests,
    summary: snapshot.summary,
    'schema-id': snapshot.schemaId,
    'first-row-id': snapshot.firstRowId,
    'added-rows': snapshot.addedRows,
    ...snapshot.extra,
  }
}

/** Reads a ref from its JSON form. */
export function readSnapshotRef(json: JsonReader): SnapshotRef {
  return {
    snapshotId: json.long('snapshot-id'),
    type: json.oneOf('type', ['branch', 'tag']),
    minSnapshotsToKeep: json.optional('integer', 'min-snapshots-to-keep'),
    maxSnapshotAgeMs: json.optional('long', 'max-snapshot-age-ms'),
    maxRefAgeMs: json.optional('long', 'max-ref-age-ms'),
    extra: json.rest(),
  }
}

/** A ref in its JSON form. */
export function snapshotRefToJson(ref: SnapshotRef): JsonObject {
  return {
    'snapshot-id': ref.snapshotId,
    type: ref.type,
    'min-snapshots-to-keep': ref.minSnapshotsToKeep,
    'max-snapshot-age-ms': ref.maxSnapshotAgeMs,
    'max-ref-age-ms': ref.maxRefAgeMs,
    ...ref.extra,
  }
}

/** Reads a snapshot-log entry from its JSON form. */
export function readLogEntry(json: JsonReader): SnapshotLogEntry {
  return {
    snapshotId: json.long('snapshot-id'),
    timestampMs: json.integer('timestamp-ms'),
    extra: json.rest(),
  }
}

/** A snapshot-log entry in its JSON form. */
export function logEntryToJson(entry: SnapshotLogEntry): JsonObject {
  return { 'snapshot-id': entry.snapshotId, 'timestamp-ms': entry.timestampMs, ...entry.extra }
}
