import {
  schemaFingerprint,
  sortOrderFingerprint,
  specFingerprint,
} from '@firnlake/format/metadata/fingerprints'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { partitionSourceSchemas } from '@firnlake/format/metadata/validate-definition'
import { applyToMetadata } from '@firnlake/format/update/apply-update'
import type { Update } from '@firnlake/format/update/operation'
import { badRequest } from './refusal.js'

const LAST_ADDED = -1

type Part = 'schema' | 'partition spec' | 'sort order'

/**
 * Turns a client's updates into exact ones. The REST protocol lets a client leave ids to the server, say -1 for
 * "the one that I just added", and send updates that change nothing. `TableDraft.apply` validates the result.
 */
export async function resolveUpdates(table: TableState, requested: readonly Update[]): Promise<Update[]> {
  const lastAdded = new Map<Part, number>()
  const addedSnapshots = new Map<bigint, Snapshot>()
  let { metadata } = table

  /** The id for a new part, or `undefined` if the table has its equal. A free id is kept: manifests may name it already. */
  function assignId(part: Part, wanted: number, fingerprint: string): number | undefined {
    const known = fingerprintsOf(metadata, part)
    const equal =
      known.get(wanted) === fingerprint ? wanted : [...known].find(([, each]) => each === fingerprint)?.[0]
    const id = equal ?? (wanted < 0 || known.has(wanted) ? Math.max(-1, ...known.keys()) + 1 : wanted)
    lastAdded.set(part, id)
    return equal === undefined ? id : undefined
  }

  function resolveId(part: Part, wanted: number): number {
    const id = wanted === LAST_ADDED ? lastAdded.get(part) : wanted
    if (id !== undefined) return id
    throw badRequest(`The id -1 means the last ${part} that this commit added, but it added none.`)
  }

  async function resolve(update: Update): Promise<Update | undefined> {
    switch (update.action) {
      case 'assign-uuid':
        return update.uuid.toLowerCase() === metadata.tableUuid?.toLowerCase() ? undefined : update
      case 'upgrade-format-version':
        return update.formatVersion === metadata.formatVersion ? undefined : update
      case 'add-schema': {
        const schemaId = assignId('schema', update.schema.schemaId, schemaFingerprint(update.schema))
        return schemaId === undefined ? undefined : { ...update, schema: { ...update.schema, schemaId } }
      }
      case 'add-spec': {
        const specId = assignId('partition spec', update.spec.specId, specFingerprint(update.spec))
        return specId === undefined ? undefined : { ...update, spec: { ...update.spec, specId } }
      }
      case 'add-sort-order': {
        // The id 0 is kept for the order without keys.
        const wanted = update.order.fields.length === 0 ? 0 : Math.max(1, update.order.orderId)
        const orderId = assignId('sort order', wanted, sortOrderFingerprint(update.order))
        return orderId === undefined ? undefined : { ...update, order: { ...update.order, orderId } }
      }
      case 'set-current-schema':
        return { ...update, schemaId: resolveId('schema', update.schemaId) }
      case 'set-default-spec':
        return { ...update, specId: resolveId('partition spec', update.specId) }
      case 'set-default-sort-order':
        return { ...update, orderId: resolveId('sort order', update.orderId) }
      case 'remove-schemas': {
        // A client's expiry lists every schema that no snapshot uses, and must not fail for one that a spec needs.
        const needed = partitionSourceSchemas(metadata)
        needed.delete(metadata.currentSchemaId)
        return { ...update, schemaIds: update.schemaIds.filter((id) => !needed.has(id)) }
      }
      case 'add-snapshot':
        addedSnapshots.set(update.snapshot.snapshotId, update.snapshot)
        return update
      case 'set-snapshot-ref': {
        const snapshot = addedSnapshots.get(update.ref.snapshotId)
        return snapshot ? { ...update, loggedMs: await timeToLog(table, snapshot) } : update
      }
      case 'remove-snapshots': {
        const snapshotIds: bigint[] = []
        for (const id of update.snapshotIds)
          if (addedSnapshots.has(id) || (await table.history.snapshot(id))) snapshotIds.push(id)
        return snapshotIds.length > 0 ? { ...update, snapshotIds } : undefined
      }
      default:
        return update
    }
  }

  const resolved: Update[] = []
  for (const each of requested) {
    const update = await resolve(each)
    if (!update) continue
    metadata = applyToMetadata(metadata, update)
    resolved.push(update)
  }
  return resolved
}

/** The fingerprints of a table's schemas, specs or orders, by id. */
function fingerprintsOf(
  { schemas, partitionSpecs, sortOrders }: TableMetadata,
  part: Part,
): Map<number, string> {
  if (part === 'schema') return new Map(schemas.map((each) => [each.schemaId, schemaFingerprint(each)]))
  if (part === 'sort order')
    return new Map(sortOrders.map((each) => [each.orderId, sortOrderFingerprint(each)]))
  return new Map(partitionSpecs.map((each) => [each.specId, specFingerprint(each)]))
}

/** A new snapshot is logged at its own time, so that travel to that time finds it, but the log never runs backwards. */
async function timeToLog({ history }: TableState, { timestampMs }: Snapshot): Promise<number> {
  const latest = await history.logEntryAt(Number.MAX_SAFE_INTEGER)
  return Math.max(timestampMs, latest?.entry.timestampMs ?? 0)
}
