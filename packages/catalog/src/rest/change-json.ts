import { MAIN_BRANCH, snapshotRefToJson, snapshotToJson } from '@firnlake/format/metadata/snapshot'
import { currentSchema, defaultSortOrder, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { ID_REQUIREMENTS, type Update } from '@firnlake/format/update/operation'
import type { TableDraft } from '@firnlake/format/update/table-draft'
import type { JsonObject } from '@firnlake/model/json'
import { partitionSpecToJson } from '@firnlake/model/partition/partition-spec'
import { sortOrderToJson } from '@firnlake/model/partition/sort-order'
import { schemaToJson } from '@firnlake/model/schema/schema-json'

/** Stands for the schema, spec or order that the same commit added, whose id the server chooses. */
const LAST_ADDED = -1

/**
 * A draft as the body of a commit. The server applies updates to whatever version it has, while the operations
 * were checked against the draft's base. So the requirements pin all of that base that the protocol can.
 */
export async function commitToJson(draft: TableDraft): Promise<JsonObject> {
  const { metadata, history } = draft.base
  const refs = await history.refs()
  const names = new Set([MAIN_BRANCH, ...refs.keys(), ...draft.changedRefs.keys()])
  return {
    requirements: [
      ...(metadata.tableUuid ? [{ type: 'assert-table-uuid', uuid: metadata.tableUuid }] : []),
      ...Object.entries(ID_REQUIREMENTS).map(([type, member]) => ({
        type,
        [type.slice('assert-'.length)]: metadata[member],
      })),
      ...Array.from(names, (ref) => ({
        type: 'assert-ref-snapshot-id',
        ref,
        'snapshot-id': refs.get(ref)?.snapshotId ?? null,
      })),
    ],
    updates: updatesToJson([...(await pinSources(draft)), ...draft.updates], draft.metadata),
  }
}

/**
 * A cherry-pick takes the files of a snapshot that may be expiring, and no requirement says that a snapshot exists.
 * But a server refuses to tag one that does not, so the commit tags it and drops the tag again.
 */
async function pinSources({ base, addedSnapshots }: TableDraft): Promise<Update[]> {
  const updates: Update[] = []
  for (const { snapshotId, summary } of addedSnapshots) {
    const source = summary?.['source-snapshot-id'] ?? ''
    if (!/^-?\d{1,19}$/.test(source) || !(await base.history.snapshot(BigInt(source)))) continue
    const name = `firnlake-pin-${snapshotId}`
    updates.push(
      { action: 'set-snapshot-ref', name, ref: { type: 'tag', snapshotId: BigInt(source) } },
      { action: 'remove-snapshot-ref', name },
    )
  }
  return updates
}

/** The commit that ends a staged create. It builds the table from nothing, and then applies the draft. */
export function creationToJson(draft: TableDraft): JsonObject {
  const { metadata } = draft.base
  const spec = metadata.partitionSpecs.find(({ specId }) => specId === metadata.defaultSpecId)!
  return {
    requirements: [{ type: 'assert-create' }],
    updates: [
      { action: 'assign-uuid', uuid: metadata.tableUuid },
      { action: 'upgrade-format-version', 'format-version': metadata.formatVersion },
      {
        action: 'add-schema',
        schema: schemaToJson(currentSchema(metadata)),
        'last-column-id': metadata.lastColumnId,
      },
      { action: 'set-current-schema', 'schema-id': LAST_ADDED },
      { action: 'add-spec', spec: partitionSpecToJson(spec) },
      { action: 'set-default-spec', 'spec-id': LAST_ADDED },
      { action: 'add-sort-order', 'sort-order': sortOrderToJson(defaultSortOrder(metadata)) },
      { action: 'set-default-sort-order', 'sort-order-id': LAST_ADDED },
      { action: 'set-location', location: metadata.location },
      { action: 'set-properties', updates: metadata.properties },
      ...updatesToJson(draft.updates, draft.metadata),
    ],
  }
}

function updatesToJson(updates: readonly Update[], after: TableMetadata): JsonObject[] {
  // Iceberg Java sends one id in each removal, and servers built on its older releases refuse more.
  const single = updates.flatMap((update): Update[] =>
    update.action === 'remove-snapshots'
      ? update.snapshotIds.map((id) => ({ ...update, snapshotIds: [id] }))
      : [update],
  )
  return single.map((update, index) => ({
    action: update.action,
    ...membersOf(update, single[index - 1], after),
  }))
}

function membersOf(update: Update, previous: Update | undefined, after: TableMetadata): JsonObject {
  switch (update.action) {
    case 'add-snapshot':
      return { snapshot: snapshotToJson(update.snapshot) }
    case 'replace-snapshots':
      return { snapshots: update.snapshots.map(snapshotToJson) }
    case 'set-snapshot-ref':
      return { 'ref-name': update.name, ...snapshotRefToJson(update.ref) }
    case 'remove-snapshot-ref':
      return { 'ref-name': update.name }
    case 'remove-snapshots':
      return { 'snapshot-ids': update.snapshotIds }
    case 'add-schema':
      // The protocol has deprecated `last-column-id`, but older servers require it.
      return { schema: schemaToJson(update.schema), 'last-column-id': after.lastColumnId }
    case 'set-current-schema':
      return { 'schema-id': previous?.action === 'add-schema' ? LAST_ADDED : update.schemaId }
    case 'add-spec':
      return { spec: partitionSpecToJson(update.spec) }
    case 'set-default-spec':
      return { 'spec-id': previous?.action === 'add-spec' ? LAST_ADDED : update.specId }
    case 'add-sort-order':
      return { 'sort-order': sortOrderToJson(update.order) }
    case 'set-default-sort-order':
      return { 'sort-order-id': previous?.action === 'add-sort-order' ? LAST_ADDED : update.orderId }
    case 'set-properties':
      return { updates: update.updates }
    case 'remove-properties':
      return { removals: update.removals }
    case 'upgrade-format-version':
      return { 'format-version': update.formatVersion }
    case 'assign-uuid':
      return { uuid: update.uuid }
    case 'set-location':
      return { location: update.location }
    case 'remove-schemas':
      return { 'schema-ids': update.schemaIds }
    case 'remove-partition-specs':
      return { 'spec-ids': update.specIds }
    case 'set-statistics':
      return { 'snapshot-id': update.snapshotId, statistics: update.file }
    case 'set-partition-statistics':
      return { 'partition-statistics': update.file }
    case 'remove-statistics':
    case 'remove-partition-statistics':
      return { 'snapshot-id': update.snapshotId }
    case 'add-encryption-key':
      return { 'encryption-key': update.key }
    case 'remove-encryption-key':
      return { 'key-id': update.keyId }
    case 'correct-times':
      throw new TypeError(`The REST protocol has no update ${update.action}`)
  }
}
