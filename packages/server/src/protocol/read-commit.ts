import { requireFormatVersion } from '@firnlake/format/metadata/metadata-json'
import { readSnapshot, readSnapshotRef } from '@firnlake/format/metadata/snapshot'
import {
  type Change,
  ID_REQUIREMENTS,
  type Requirement,
  type Update,
} from '@firnlake/format/update/operation'
import { show } from '@firnlake/model/errors'
import { type JsonObject, JsonReader } from '@firnlake/model/json'
import { readPartitionFields } from '@firnlake/model/partition/partition-spec'
import { readSortOrder } from '@firnlake/model/partition/sort-order'
import { readSchema } from '@firnlake/model/schema/schema-json'
import { readStrings } from './read-request.js'

/** A commit as a client asks for it. Its ids are still the client's, and nothing in it has been checked against the table. */
export interface CommitRequest extends Change {
  /** Whether it asserts that the table does not exist yet. */
  readonly creates: boolean
}

/** Reads the REST spec's `CommitTableRequest`. A wrong shape throws a `TypeError`. */
export function readCommit(json: JsonReader): CommitRequest {
  const all = json.objects('requirements')
  const others = all.filter((each) => each.string('type') !== 'assert-create')
  return {
    creates: others.length < all.length,
    requirements: others.map(readRequirement),
    updates: json.objects('updates').map(readTableUpdate),
  }
}

function readRequirement(json: JsonReader): Requirement {
  const type = json.string('type')
  if (type === 'assert-table-uuid') return { type, uuid: json.string('uuid') }
  if (type === 'assert-ref-snapshot-id')
    return { type, ref: json.string('ref'), snapshotId: json.optional('long', 'snapshot-id') }
  if (!Object.hasOwn(ID_REQUIREMENTS, type)) throw new TypeError(`there is no requirement ${show(type)}`)
  return { type: type as keyof typeof ID_REQUIREMENTS, id: json.integer(type.slice('assert-'.length)) }
}

/** Reads the REST spec's `TableUpdate`, some of whose kinds a view has too. */
export function readTableUpdate(json: JsonReader): Update {
  const action = json.string('action')
  switch (action) {
    case 'assign-uuid':
      return { action, uuid: json.string('uuid') }
    case 'upgrade-format-version':
      return { action, formatVersion: requireFormatVersion(json.integer('format-version')) }
    case 'add-schema':
      return {
        action,
        schema: readSchema(json.object('schema')),
        lastColumnId: json.optional('integer', 'last-column-id'),
      }
    case 'set-current-schema':
      return { action, schemaId: json.integer('schema-id') }
    case 'remove-schemas':
      return { action, schemaIds: json.integers('schema-ids') }
    case 'add-spec': {
      const spec = json.object('spec')
      return {
        action,
        spec: {
          specId: spec.optional('integer', 'spec-id') ?? 0,
          fields: readPartitionFields(spec, 'fields'),
        },
      }
    }
    case 'set-default-spec':
      return { action, specId: json.integer('spec-id') }
    case 'remove-partition-specs':
      return { action, specIds: json.integers('spec-ids') }
    case 'add-sort-order':
      return { action, order: readSortOrder(json.object('sort-order')) }
    case 'set-default-sort-order':
      return { action, orderId: json.integer('sort-order-id') }
    case 'add-snapshot':
      return { action, snapshot: readSnapshot(json.object('snapshot')) }
    case 'replace-snapshots':
      return { action, snapshots: json.objects('snapshots').map(readSnapshot) }
    case 'remove-snapshots':
      return {
        action,
        snapshotIds: json
          .array('snapshot-ids')
          .map((id) => new JsonReader({ id }, 'snapshot-ids').long('id')),
      }
    case 'set-snapshot-ref':
      return { action, name: json.string('ref-name'), ref: readSnapshotRef(json) }
    case 'remove-snapshot-ref':
      return { action, name: json.string('ref-name') }
    case 'set-location':
      return { action, location: json.string('location') }
    case 'set-properties':
      return { action, updates: json.stringMap('updates') }
    case 'remove-properties':
      return { action, removals: readStrings(json, 'removals') }
    case 'set-statistics': {
      const file = json.object('statistics')
      return { action, snapshotId: file.long('snapshot-id'), file: readTableStatistics(file) }
    }
    case 'set-partition-statistics': {
      const file = json.object('partition-statistics')
      return { action, snapshotId: file.long('snapshot-id'), file: readStatistics(file) }
    }
    case 'remove-statistics':
    case 'remove-partition-statistics':
      return { action, snapshotId: json.long('snapshot-id') }
    case 'add-encryption-key': {
      const key = json.object('encryption-key')
      return { action, keyId: key.string('key-id'), key: readEncryptionKey(key) }
    }
    case 'remove-encryption-key':
      return { action, keyId: json.string('key-id') }
    default:
      throw new TypeError(`there is no table update ${show(action)}`)
  }
}

// firnlake stores statistics and keys without using them, but one wrong member makes Iceberg Java refuse the whole table.

function readStatistics(json: JsonReader): JsonObject {
  return {
    'snapshot-id': json.long('snapshot-id'),
    'statistics-path': json.string('statistics-path'),
    'file-size-in-bytes': json.integer('file-size-in-bytes'),
  }
}

function readTableStatistics(json: JsonReader): JsonObject {
  return {
    ...readStatistics(json),
    'file-footer-size-in-bytes': json.integer('file-footer-size-in-bytes'),
    'key-metadata': json.optional('string', 'key-metadata'),
    'blob-metadata': json.objects('blob-metadata').map((blob) => ({
      type: blob.string('type'),
      'snapshot-id': blob.long('snapshot-id'),
      'sequence-number': blob.integer('sequence-number'),
      fields: blob.integers('fields'),
      properties: blob.optional('stringMap', 'properties'),
    })),
  }
}

function readEncryptionKey(json: JsonReader): JsonObject {
  return {
    'key-id': json.string('key-id'),
    'encrypted-key-metadata': json.string('encrypted-key-metadata'),
    'encrypted-by-id': json.optional('string', 'encrypted-by-id'),
    properties: json.optional('stringMap', 'properties'),
  }
}
