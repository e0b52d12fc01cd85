import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { type JsonObject, stringifyJson } from '@firnlake/model/json'
import { partitionSpecToJson } from '@firnlake/model/partition/partition-spec'
import { sortOrderToJson } from '@firnlake/model/partition/sort-order'
import { validateProperties } from '@firnlake/model/properties/table-properties'
import { schemaToJson } from '@firnlake/model/schema/schema-json'
import type { TableState } from '../metadata/history.js'
import { MAIN_BRANCH, type Snapshot, type SnapshotRef } from '../metadata/snapshot.js'
import type { TableMetadata } from '../metadata/table-metadata.js'
import { applyToMetadata } from './apply-update.js'
import type { Update } from './operation.js'
import { checkSchema, checkSortKeys, checkSpec, isInt32, sourceSchemas } from './validate-definition.js'

const LAST_ADDED = -1
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i
const OPERATIONS = ['append', 'replace', 'overwrite', 'delete']

type Part = 'schema' | 'partition spec' | 'sort order'
/** The schemas, specs or orders of a table, each spelled without its id. */
type Spellings = ReadonlyMap<number, string>

/**
 * A client's updates as the commit loop takes them: each checked against those before it, as Iceberg Java's
 * `TableMetadata.Builder` does, with its ids settled, and left out if it changes nothing.
 */
export async function validateUpdates(table: TableState, requested: readonly Update[]): Promise<Update[]> {
  const builder = new Builder(table)
  const settled: Update[] = []
  for (const each of requested) {
    const update = await builder.settle(each)
    if (!update) continue
    builder.metadata = applyToMetadata(builder.metadata, update)
    settled.push(update)
  }
  return settled
}

class Builder {
  metadata: TableMetadata
  readonly #table: TableState
  readonly #lastAdded = new Map<Part, number>()
  readonly #added = new Map<bigint, Snapshot>()

  constructor(table: TableState) {
    this.#table = table
    this.metadata = table.metadata
  }

  async settle(update: Update): Promise<Update | undefined> {
    const { metadata } = this
    switch (update.action) {
      case 'assign-uuid':
        if (update.uuid.toLowerCase() === metadata.tableUuid?.toLowerCase()) return undefined
        if (metadata.tableUuid !== undefined) throw invalidArgument('A table keeps its UUID for life.')
        if (!UUID.test(update.uuid)) throw invalidArgument(`${show(update.uuid)} is not a UUID.`)
        return update
      case 'upgrade-format-version':
        if (update.formatVersion < metadata.formatVersion)
          throw invalidArgument(
            `Format version ${metadata.formatVersion} cannot go back to ${update.formatVersion}.`,
          )
        return update.formatVersion === metadata.formatVersion ? undefined : update
      case 'add-schema': {
        const { schema, lastColumnId } = update
        const schemaId = this.#add('schema', schema.schemaId, schemaSpelling(schema))
        if (schemaId === undefined) return undefined
        checkSchema(schema, lastColumnId, metadata.formatVersion)
        return { ...update, schema: { ...schema, schemaId } }
      }
      case 'add-spec': {
        const specId = this.#add(
          'partition spec',
          update.spec.specId,
          fieldsOf(partitionSpecToJson(update.spec)),
        )
        if (specId === undefined) return undefined
        checkSpec(update.spec, metadata)
        return { ...update, spec: { ...update.spec, specId } }
      }
      case 'add-sort-order': {
        // The id 0 is kept for the order without keys.
        const wanted = update.order.fields.length === 0 ? 0 : Math.max(1, update.order.orderId)
        const orderId = this.#add('sort order', wanted, fieldsOf(sortOrderToJson(update.order)))
        if (orderId === undefined) return undefined
        checkSortKeys(update.order, metadata)
        return { ...update, order: { ...update.order, orderId } }
      }
      case 'set-current-schema':
        return { ...update, schemaId: this.#find('schema', update.schemaId) }
      case 'set-default-spec':
        return { ...update, specId: this.#find('partition spec', update.specId) }
      case 'set-default-sort-order':
        return { ...update, orderId: this.#find('sort order', update.orderId) }
      case 'remove-schemas': {
        if (update.schemaIds.includes(metadata.currentSchemaId))
          throw invalidArgument('The current schema cannot be removed.')
        const needed = sourceSchemas(metadata)
        return { ...update, schemaIds: update.schemaIds.filter((id) => !needed.has(id)) }
      }
      case 'remove-partition-specs':
        if (update.specIds.includes(metadata.defaultSpecId))
          throw invalidArgument('The default partition spec cannot be removed.')
        return update
      case 'add-snapshot':
        await this.#checkSnapshot(update.snapshot)
        this.#added.set(update.snapshot.snapshotId, update.snapshot)
        return update
      case 'set-snapshot-ref':
        checkRef(update.name, update.ref)
        await this.#requireSnapshot(update.ref.snapshotId)
        return { ...update, loggedMs: await this.#loggedMs(update.ref.snapshotId) }
      case 'remove-snapshots': {
        const snapshotIds: bigint[] = []
        for (const id of update.snapshotIds) if (await this.#hasSnapshot(id)) snapshotIds.push(id)
        return snapshotIds.length > 0 ? { ...update, snapshotIds } : undefined
      }
      case 'set-statistics':
      case 'set-partition-statistics':
        await this.#requireSnapshot(update.snapshotId)
        return update
      case 'set-properties':
        if (Object.hasOwn(update.updates, 'format-version'))
          throw invalidArgument(
            'The format version is not a property. Use the update upgrade-format-version.',
          )
        validateProperties(update.updates)
        return update
      case 'correct-times':
      case 'remove-snapshot-ref':
      case 'remove-properties':
      case 'remove-statistics':
      case 'remove-partition-statistics':
      case 'set-location':
      case 'add-encryption-key':
      case 'remove-encryption-key':
        return update
    }
  }

  #spellings(part: Part): Spellings {
    const { schemas, partitionSpecs, sortOrders } = this.metadata
    if (part === 'schema') return new Map(schemas.map((each) => [each.schemaId, schemaSpelling(each)]))
    if (part === 'sort order')
      return new Map(sortOrders.map((each) => [each.orderId, fieldsOf(sortOrderToJson(each))]))
    return new Map(partitionSpecs.map((each) => [each.specId, fieldsOf(partitionSpecToJson(each))]))
  }

  /** The id for a new part, or `undefined` if the table has its equal. A free id is kept, as manifests may name it already. */
  #add(part: Part, wanted: number, spelling: string): number | undefined {
    const known = this.#spellings(part)
    const equal =
      known.get(wanted) === spelling ? wanted : [...known].find(([, each]) => each === spelling)?.[0]
    const id = equal ?? (wanted < 0 || known.has(wanted) ? Math.max(-1, ...known.keys()) + 1 : wanted)
    if (!isInt32(id)) throw invalidArgument(`The ${part} id ${id} is too large.`)
    this.#lastAdded.set(part, id)
    return equal === undefined ? id : undefined
  }

  #find(part: Part, wanted: number): number {
    const id = wanted === LAST_ADDED ? this.#lastAdded.get(part) : wanted
    if (id === undefined)
      throw invalidArgument(`The id -1 means the last ${part} that this commit added, but it added none.`)
    if (!this.#spellings(part).has(id))
      throw invalidArgument(`Table ${this.#table.name} has no ${part} ${id}.`)
    return id
  }

  /** A new snapshot is logged at its own time, so that travel to that time finds it, but the log never runs backwards. */
  async #loggedMs(id: bigint): Promise<number | undefined> {
    const snapshot = this.#added.get(id)
    if (!snapshot) return undefined
    const latest = await this.#table.history.logEntryAt(Number.MAX_SAFE_INTEGER)
    return Math.max(snapshot.timestampMs, latest?.entry.timestampMs ?? 0)
  }

  async #hasSnapshot(id: bigint): Promise<boolean> {
    return this.#added.has(id) || (await this.#table.history.snapshot(id)) !== undefined
  }

  async #requireSnapshot(id: bigint): Promise<void> {
    if (!(await this.#hasSnapshot(id)))
      throw invalidArgument(`Table ${this.#table.name} has no snapshot ${id}.`)
  }

  async #checkSnapshot(snapshot: Snapshot): Promise<void> {
    const { snapshotId, parentId, sequenceNumber, firstRowId, addedRows, schemaId } = snapshot
    const { formatVersion, lastSequenceNumber, nextRowId, schemas } = this.metadata
    const invalid = (problem: string): Error => invalidArgument(`Snapshot ${snapshotId} ${problem}.`)
    const stale = (what: string): Error =>
      new FirnlakeError(
        'COMMIT_CONFLICT',
        `Another commit to ${this.#table.name} has used the ${what} of snapshot ${snapshotId}. Load the table and try again.`,
      )

    if (snapshotId === -1n || ![snapshotId, parentId, firstRowId].every(isInt64) || parentId === snapshotId)
      throw invalid('needs ids that are signed 64-bit integers, and one of its own other than -1')
    if (await this.#hasSnapshot(snapshotId)) throw invalid(`is in ${this.#table.name} already`)
    if (snapshot.manifestList === undefined) throw invalid('needs a manifest list')
    if (!(snapshot.timestampMs >= 0 && snapshot.timestampMs <= 8.64e15))
      throw invalid('has an impossible timestamp')
    if (formatVersion > 1 && !OPERATIONS.includes(snapshot.summary?.operation ?? ''))
      throw invalid(`needs a summary whose operation is one of ${OPERATIONS.join(', ')}`)
    if (schemaId !== undefined && !schemas.some((schema) => schema.schemaId === schemaId))
      throw invalid(`names the schema ${schemaId}, which the table lacks`)
    if (formatVersion === 1 && sequenceNumber !== 0)
      throw invalid('has a sequence number, which format version 1 lacks')
    if (sequenceNumber > 2 ** 52) throw invalid('leaves no sequence numbers for later ones')
    if (formatVersion > 1 && sequenceNumber <= lastSequenceNumber) throw stale('sequence number')
    if (formatVersion < 3) {
      if (firstRowId !== undefined) throw invalid('has row ids, which need format version 3')
      return
    }
    if (
      firstRowId === undefined ||
      addedRows === undefined ||
      addedRows < 0 ||
      !isInt64(firstRowId + BigInt(addedRows))
    )
      throw invalid('needs a valid first-row-id and added-rows in format version 3')
    if (firstRowId < (nextRowId ?? 0n)) throw stale('row ids')
  }
}

function checkRef(
  name: string,
  { type, minSnapshotsToKeep, maxSnapshotAgeMs, maxRefAgeMs }: SnapshotRef,
): void {
  const invalid = (problem: string): Error => invalidArgument(`The ref ${show(name)} ${problem}.`)
  if (name === '' || name.includes('\0') || !name.isWellFormed())
    throw invalid('needs a name of valid, non-empty text')
  if (type === 'tag' && name === MAIN_BRANCH) throw invalid('must be a branch')
  if (type === 'tag' && (minSnapshotsToKeep ?? maxSnapshotAgeMs) !== undefined)
    throw invalid('is a tag, and only a branch retains snapshots')
  const fits = isInt32(minSnapshotsToKeep ?? 1) && [maxSnapshotAgeMs, maxRefAgeMs].every(isInt64)
  if (!fits || [minSnapshotsToKeep, maxSnapshotAgeMs, maxRefAgeMs].some((value = 1) => value < 1))
    throw invalid('has a retention setting that is out of range')
}

function isInt64(value: bigint | undefined): boolean {
  return value === undefined || BigInt.asIntN(64, value) === value
}

function schemaSpelling(schema: TableMetadata['schemas'][number]): string {
  const identifierFieldIds = (schema.identifierFieldIds ?? []).toSorted((a, b) => a - b)
  return stringifyJson(schemaToJson({ schemaId: 0, fields: schema.fields, identifierFieldIds }))
}

function fieldsOf(json: JsonObject): string {
  return stringifyJson(json.fields ?? null)
}
