import { invariant } from './invariant.js'

const DEFAULT_RETENTION_MS = 5 * 86_400_000

/** What the checks need of a metadata file, read without the product's parser. Ids are text. */
export function readVersion(bytes, table) {
  invariant(bytes, 'the catalog points at a metadata file that exists', { table })
  let json
  try {
    json = JSON.parse(String(bytes).replace(/(snapshot-id":\s*)(-?\d+)/g, '$1"$2"'))
  } catch (error) {
    invariant(false, 'the catalog points at a metadata file that is whole', { table, error: error.message })
  }
  const { main, ...tags } = json.refs ?? {}
  const snapshots = (json.snapshots ?? []).map((snapshot) => ({
    id: snapshot['snapshot-id'],
    parentId: snapshot['parent-snapshot-id'],
    timestampMs: snapshot['timestamp-ms'],
    operation: snapshot.summary.operation,
    operationId: snapshot.summary['operation-id'],
    loaderVersion: Number(snapshot.summary['firnlake.txn.loader']),
  }))
  return {
    formatVersion: json['format-version'],
    head: main?.['snapshot-id'],
    tags: new Map(Object.entries(tags).map(([name, ref]) => [name, ref['snapshot-id']])),
    snapshots: new Map(snapshots.map((snapshot) => [snapshot.id, snapshot])),
    updatedMs: json['last-updated-ms'],
    retentionMs: Number(json.properties['history.expire.max-snapshot-age-ms'] ?? DEFAULT_RETENTION_MS),
    metadataLog: (json['metadata-log'] ?? []).map((entry) => entry['metadata-file']),
    logStartMs: json['snapshot-log']?.[0]?.['timestamp-ms'] ?? Infinity,
  }
}
