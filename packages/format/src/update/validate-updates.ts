import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { isRelative, isWithin, realLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { readManifestList } from '../manifest/manifest-list.js'
import { validateEncryption } from '../metadata/encryption.js'
import type { TableState } from '../metadata/history.js'
import { requireFormatVersion } from '../metadata/metadata-json.js'
import { withDistinctPartitionNames } from '../metadata/partition-names.js'
import { MAIN_BRANCH, type Snapshot, type SnapshotRef } from '../metadata/snapshot.js'
import { currentSchema, metadataFolder, type TableMetadata } from '../metadata/table-metadata.js'
import {
  evolutionProblem,
  isInt32,
  partitionSourceSchemas,
  validateDefinition,
  validateNewSchema,
  validateNewSpec,
  validateSources,
  widenedDateProblem,
} from '../metadata/validate-definition.js'
import { validateNewProperties } from '../metadata/validate-properties.js'
import { applyToMetadata } from './apply-update.js'
import { type Update, updatesOf } from './operation.js'

// The rules that every commit must pass, whoever made its updates. `TableDraft.apply` calls them. Iceberg Java
// has them in `TableMetadata.Builder`. They judge only what a commit changes, so that a table in which another
// engine left something odd still takes commits. They never ask the history about an ordinary append.

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i
const OPERATIONS = ['append', 'replace', 'overwrite', 'delete']
const MAX_DATE_MS = 8.64e15

const withRandomIds = new WeakSet<Snapshot>()

/** Notes that a snapshot's id is 63 fresh random bits, which spares its commit a search of the history for that id. */
export function noteRandomId(snapshot: Snapshot): void {
  withRandomIds.add(snapshot)
}

/** A table part of the way through a change. Its history lacks the snapshots that the change has `added` so far. */
interface Progress extends Pick<TableState, 'name' | 'metadata' | 'history'> {
  readonly added: ReadonlySet<bigint>
}

/** Checks each update against the table as the updates before it left it. Returns the metadata after the last. */
export async function validateUpdates(
  { name, metadata, history }: TableState,
  updates: readonly Update[],
  timestampMs: number,
): Promise<TableMetadata> {
  const table = {
    name,
    history,
    metadata: { ...metadata, lastUpdatedMs: timestampMs },
    added: new Set<bigint>(),
  }
  for (const update of updates) {
    await validateUpdate(table, update)
    table.metadata = applyToMetadata(table.metadata, update)
    if (update.action === 'add-snapshot') table.added.add(update.snapshot.snapshotId)
  }
  return withDistinctPartitionNames(table.metadata, metadata)
}

/** Checks the rules that need to hold only once all of a change's updates are applied. */
export async function validateResult(
  before: TableState,
  after: TableState,
  updates: readonly Update[],
): Promise<void> {
  validateDefinition(before.metadata, after.metadata)
  for (const each of updatesOf(updates, 'set-properties'))
    validateNewProperties(each.updates, currentSchema(after.metadata), before.metadata.properties)
  if (after.metadata.formatVersion > before.metadata.formatVersion && after.metadata.tableUuid === undefined)
    throw invalidArgument(`Table ${after.name} needs a UUID in format version 2 and later. Assign it one.`)
  requireReachableFolder(after)
  await validateEncryption(before, after)
  await validateEvolution(before, after)
  await validateRemovals(after, updates)
}

async function validateUpdate(table: Progress, update: Update): Promise<void> {
  const { name, metadata } = table
  const { schemas, partitionSpecs, sortOrders } = metadata
  const hasSchema = (id: number): boolean => schemas.some(({ schemaId }) => schemaId === id)
  const hasSpec = (id: number): boolean => partitionSpecs.some(({ specId }) => specId === id)
  const hasOrder = (id: number): boolean => sortOrders.some(({ orderId }) => orderId === id)
  const lacks = (what: string): Error => invalidArgument(`Table ${name} has no ${what}.`)
  const requireFreeId = (what: string, id: number, isTaken: (id: number) => boolean): void => {
    if (id < 0 || !isInt32(id) || isTaken(id))
      throw invalidArgument(`The ${what} id ${id} is negative, too large, or in use in ${name}.`)
  }

  switch (update.action) {
    case 'add-snapshot':
      return validateSnapshot(table, update.snapshot)
    case 'replace-snapshots':
      return validateReplacements(table, update.snapshots)
    case 'set-snapshot-ref':
      await validateRef(table, update.name, update.ref)
      if (!(await hasSnapshot(table, update.ref.snapshotId))) throw lacks(`snapshot ${update.ref.snapshotId}`)
      return
    case 'set-statistics':
    case 'set-partition-statistics':
      if (!(await hasSnapshot(table, update.snapshotId))) throw lacks(`snapshot ${update.snapshotId}`)
      return
    case 'add-schema':
      requireFreeId('schema', update.schema.schemaId, hasSchema)
      return validateNewSchema(metadata, update.schema, update.lastColumnId)
    case 'add-spec':
      requireFreeId('partition spec', update.spec.specId, hasSpec)
      return validateNewSpec(metadata, update.spec.fields)
    case 'add-sort-order':
      requireFreeId('sort order', update.order.orderId, hasOrder)
      if (update.order.orderId === 0 && update.order.fields.length > 0)
        throw invalidArgument('The sort order id 0 is kept for the order without keys.')
      return validateSources(metadata, update.order.fields)
    case 'set-current-schema':
      if (!hasSchema(update.schemaId)) throw lacks(`schema ${update.schemaId}`)
      return
    case 'set-default-spec':
      if (!hasSpec(update.specId)) throw lacks(`partition spec ${update.specId}`)
      return
    case 'set-default-sort-order':
      if (!hasOrder(update.orderId)) throw lacks(`sort order ${update.orderId}`)
      return
    case 'remove-schemas': {
      if (update.schemaIds.includes(metadata.currentSchemaId))
        throw invalidArgument('The current schema cannot be removed.')
      const needed = [...partitionSourceSchemas(metadata)].find((id) => update.schemaIds.includes(id))
      if (needed !== undefined)
        throw invalidArgument(`Schema ${needed} cannot be removed: a partition spec uses a column of it.`)
      return
    }
    case 'remove-partition-specs':
      if (update.specIds.includes(metadata.defaultSpecId))
        throw invalidArgument('The default partition spec cannot be removed.')
      return
    case 'set-properties':
      if (Object.hasOwn(update.updates, 'format-version'))
        throw invalidArgument(
          'The format version is not a property of an existing table. Use upgradeFormatVersion, or over REST the update upgrade-format-version.',
        )
      return
    case 'set-location':
      if (!isRelative(update.location)) return
      throw invalidArgument(`The location ${show(update.location)} is relative. Give an absolute one.`)
    case 'upgrade-format-version':
      if (requireFormatVersion(update.formatVersion) >= metadata.formatVersion) return
      throw invalidArgument(
        `Table ${name} has format version ${metadata.formatVersion}, and cannot go back to ${update.formatVersion}. Copy its rows into a new table instead.`,
        { table: name },
      )
    case 'assign-uuid':
      if (update.uuid === metadata.tableUuid) return
      if (metadata.tableUuid !== undefined) throw invalidArgument('A table keeps its UUID for life.')
      if (!UUID.test(update.uuid)) throw invalidArgument(`${show(update.uuid)} is not a UUID.`)
      return
    case 'correct-times':
    case 'remove-snapshots':
    case 'remove-snapshot-ref':
    case 'remove-properties':
    case 'remove-statistics':
    case 'remove-partition-statistics':
    case 'add-encryption-key':
    case 'remove-encryption-key':
      return
    default:
      throw invalidArgument(`There is no table update ${show((update satisfies never as Update).action)}.`)
  }
}

async function hasSnapshot({ added, history }: Progress, id: bigint): Promise<boolean> {
  return added.has(id) || (await history.snapshot(id)) !== undefined
}

/** https://iceberg.apache.org/spec/#snapshots */
async function validateSnapshot(table: Progress, snapshot: Snapshot): Promise<void> {
  const { snapshotId, parentId, sequenceNumber, timestampMs, firstRowId, addedRows, schemaId } = snapshot
  const { formatVersion, lastSequenceNumber, lastUpdatedMs, nextRowId, schemas } = table.metadata
  const invalid = (problem: string): Error => invalidArgument(`Snapshot ${snapshotId} ${problem}.`)
  const stale = (what: string): Error =>
    new FirnlakeError(
      'COMMIT_CONFLICT',
      `Another commit to ${table.name} has used the ${what} of snapshot ${snapshotId}. Load the table and try again.`,
      { table: table.name, snapshotId },
    )

  // A parent that is in the table may have any id that another engine gave it.
  const isParentValid =
    parentId !== snapshotId && (isInt64(parentId) || (await hasSnapshot(table, parentId!)))
  if (snapshotId === -1n || !isInt64(snapshotId) || !isInt64(firstRowId) || !isParentValid)
    throw invalid('needs ids that are signed 64-bit integers, and one of its own other than -1')
  if (withRandomIds.has(snapshot) ? table.added.has(snapshotId) : await hasSnapshot(table, snapshotId))
    throw invalid(`is in ${table.name} already`)
  if (snapshot.manifestList === undefined) throw invalid('needs a manifest list')
  if (!(timestampMs >= 0 && timestampMs <= Math.max(MAX_DATE_MS, lastUpdatedMs)))
    throw invalid('has an impossible timestamp')
  if (formatVersion > 1 && !OPERATIONS.includes(snapshot.summary?.operation ?? ''))
    throw invalid(`needs a summary whose operation is one of ${OPERATIONS.join(', ')}`)
  if (schemaId !== undefined && !schemas.some((schema) => schema.schemaId === schemaId))
    throw invalid(`names the schema ${schemaId}, which the table lacks`)
  if (formatVersion === 1 && sequenceNumber !== 0)
    throw invalid('has a sequence number, which format version 1 lacks')
  if (!(sequenceNumber <= Math.max(2 ** 52, lastSequenceNumber + 1)))
    throw invalid('leaves no sequence numbers for later ones')
  if (formatVersion > 1 && sequenceNumber <= lastSequenceNumber) throw stale('sequence number')

  // https://iceberg.apache.org/spec/#snapshot-row-ids
  if (firstRowId === undefined && formatVersion < 3) return
  if (nextRowId === undefined) throw invalid('has row ids, which need format version 3')
  if (
    firstRowId === undefined ||
    addedRows === undefined ||
    addedRows < 0 ||
    !isInt64(firstRowId + BigInt(addedRows))
  )
    throw invalid('needs a valid first-row-id and added-rows in format version 3')
  if (firstRowId < nextRowId) throw stale('row ids')
}

/** A snapshot that is replaced keeps its place in the history. */
async function validateReplacements(
  { name, history }: Progress,
  snapshots: readonly Snapshot[],
): Promise<void> {
  const byId = new Map((await history.snapshots()).map((each) => [each.snapshotId, each]))
  const fixed = ['parentId', 'sequenceNumber', 'timestampMs', 'schemaId', 'firstRowId', 'addedRows'] as const
  for (const snapshot of snapshots) {
    const { snapshotId, manifestList, summary } = snapshot
    const old = byId.get(snapshotId)
    if (!old)
      throw new FirnlakeError(
        'COMMIT_CONFLICT',
        `Another commit removed snapshot ${snapshotId} from ${name}. Load the table and try again.`,
        { table: name, snapshotId },
      )
    const isAlike =
      fixed.every((key) => snapshot[key] === old[key]) && summary?.operation === old.summary?.operation
    if (!isAlike || manifestList === undefined)
      throw invalidArgument(
        `Snapshot ${snapshotId} can get another manifest list and summary, and nothing else.`,
      )
  }
}

/** A ref that moves takes its name and retention along, so those that it had already are not judged. */
async function validateRef({ history }: Progress, name: string, ref: SnapshotRef): Promise<void> {
  const problem = refProblem(name, ref)
  if (!problem) return
  const old = await history.ref(name)
  const retention = ['minSnapshotsToKeep', 'maxSnapshotAgeMs', 'maxRefAgeMs'] as const
  const keepsType = old && (ref.type === old.type || ref.type === 'branch')
  if (!keepsType || retention.some((setting) => old[setting] !== ref[setting]))
    throw invalidArgument(`The ref ${show(name)} ${problem}.`)
}

/** https://iceberg.apache.org/spec/#snapshot-references */
function refProblem(name: string, ref: SnapshotRef): string | undefined {
  const { type, minSnapshotsToKeep, maxSnapshotAgeMs, maxRefAgeMs } = ref
  if (name === '' || name.includes('\0') || !name.isWellFormed())
    return 'needs a name of valid, non-empty text'
  if (type !== 'branch' && type !== 'tag') return 'must be a branch or a tag'
  if (type === 'tag' && name === MAIN_BRANCH) return 'must be a branch'
  if (type === 'tag' && (minSnapshotsToKeep ?? maxSnapshotAgeMs) !== undefined)
    return 'is a tag, and only a branch retains snapshots'
  const fits = isInt32(minSnapshotsToKeep ?? 1) && [maxSnapshotAgeMs, maxRefAgeMs].every(isInt64)
  const isPositive = [minSnapshotsToKeep, maxSnapshotAgeMs, maxRefAgeMs].every((value = 1) => value >= 1)
  return fits && isPositive ? undefined : 'has a retention setting that is out of range'
}

/** Spark records a relative location if its warehouse is given as one. From another working folder, that leads astray. */
export function requireReachableFolder({ name, metadata, metadataLocation }: TableState): void {
  if (!isRelative(metadata.location) || !isRelative(metadataFolder(metadata))) return
  if (isWithin(realLocation(metadataLocation), realLocation(metadata.location))) return
  throw new FirnlakeError(
    'WAREHOUSE_MOVED',
    `Table ${name} has the relative location ${metadata.location}, which does not lead to it from the working folder. Run from the folder that its writer ran in.`,
    { table: name },
  )
}

/** Any schema suits an empty table, or one that is replaced: its new snapshot does not descend from the old rows. */
async function validateEvolution(before: TableState, { metadata, history }: TableState): Promise<void> {
  const [from, to] = [before.metadata.currentSnapshotId, metadata.currentSnapshotId]
  if (metadata.currentSchemaId === before.metadata.currentSchemaId || !currentSchema(before.metadata)) return
  // The dates of an empty table come back with a rollback, or may be on a branch.
  const widenedDate =
    (from !== undefined || before.metadata.lastSequenceNumber > 0) &&
    widenedDateProblem(before.metadata, metadata)
  const problem = widenedDate || (from !== undefined && evolutionProblem(before.metadata, metadata))
  if (!problem) return
  if (from !== undefined) {
    if (!widenedDate && (await history.snapshot(from))?.summary?.['total-records'] === '0') return
    if (to === undefined || !(await history.descendsFrom(to, from))) return
  }
  throw invalidArgument(problem)
}

/** Whoever removes a snapshot goes on to delete its files, and no requirement tells them of a tag made meanwhile. */
async function validateRemovals(
  { name, metadata, history }: TableState,
  updates: readonly Update[],
): Promise<void> {
  const snapshotIds = new Set(updatesOf(updates, 'remove-snapshots').flatMap((each) => each.snapshotIds))
  for (const [ref, { snapshotId }] of snapshotIds.size > 0 ? await history.refs() : [])
    if (snapshotIds.has(snapshotId)) throw stillNeeded(name, `snapshot ${snapshotId}`, `the ref ${show(ref)}`)

  const schemaIds = updatesOf(updates, 'remove-schemas').flatMap((each) => each.schemaIds)
  if (schemaIds.length === 0) return
  for (const { snapshotId, schemaId = metadata.currentSchemaId } of await history.snapshots())
    if (schemaIds.includes(schemaId)) throw stillNeeded(name, `schema ${schemaId}`, `snapshot ${snapshotId}`)
}

/** Refuses to remove a partition spec that a manifest is written in. It reads manifest lists, so `TableDraft` cannot check it. */
export async function requireUnusedSpecs(
  storage: Storage,
  { name, history }: TableState,
  updates: readonly Update[],
): Promise<void> {
  const specIds = updatesOf(updates, 'remove-partition-specs').flatMap((each) => each.specIds)
  for (const snapshot of specIds.length > 0 ? await history.snapshots() : []) {
    const used = (await readManifestList(storage, snapshot)).find(({ specId }) => specIds.includes(specId))
    if (used) throw stillNeeded(name, `partition spec ${used.specId}`, `snapshot ${snapshot.snapshotId}`)
  }
}

/** The conflict of a commit that removes a part of a table which something else still uses. */
function stillNeeded(table: string, part: string, user: string): FirnlakeError {
  return new FirnlakeError(
    'COMMIT_CONFLICT',
    `The commit removes ${part} of ${table}, which ${user} needs. Load the table and try again.`,
    { table },
  )
}

function isInt64(value: bigint | undefined): boolean {
  return value === undefined || BigInt.asIntN(64, value) === value
}
