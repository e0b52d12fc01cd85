import { FirnlakeError, show } from '@firnlake/model/errors'
import type { JsonObject } from '@firnlake/model/json'
import type { PartitionSpec } from '@firnlake/model/partition/partition-spec'
import type { SortOrder } from '@firnlake/model/partition/sort-order'
import type { Schema } from '@firnlake/model/schema/types'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { TableState, TimeCorrection } from '../metadata/history.js'
import { MAIN_BRANCH, type Snapshot, type SnapshotRef } from '../metadata/snapshot.js'
import type { TableMetadata } from '../metadata/table-metadata.js'

/** A change to table metadata: the REST catalog protocol's `TableUpdate`, and Iceberg Java's `MetadataUpdate`. */
export type Update =
  | { readonly action: 'add-snapshot'; readonly snapshot: Snapshot }
  | {
      readonly action: 'set-snapshot-ref'
      readonly name: string
      readonly ref: SnapshotRef
      /** The time for the snapshot log, if that is before the commit's. Not part of the protocol. */
      readonly loggedMs?: number
    }
  // Not part of the protocol: only whoever writes the metadata file can do this.
  | ({ readonly action: 'correct-times' } & TimeCorrection)
  // Not part of the protocol. An erasure gives snapshots other manifest lists and summaries, and drops their statistics.
  | { readonly action: 'replace-snapshots'; readonly snapshots: readonly Snapshot[] }
  | { readonly action: 'remove-snapshot-ref'; readonly name: string }
  | { readonly action: 'remove-snapshots'; readonly snapshotIds: readonly bigint[] }
  | { readonly action: 'add-schema'; readonly schema: Schema; readonly lastColumnId?: number }
  | { readonly action: 'set-current-schema'; readonly schemaId: number }
  | { readonly action: 'add-spec'; readonly spec: PartitionSpec }
  | { readonly action: 'set-default-spec'; readonly specId: number }
  | { readonly action: 'add-sort-order'; readonly order: SortOrder }
  | { readonly action: 'set-default-sort-order'; readonly orderId: number }
  | { readonly action: 'set-properties'; readonly updates: Readonly<Record<string, string>> }
  | { readonly action: 'remove-properties'; readonly removals: readonly string[] }
  | { readonly action: 'upgrade-format-version'; readonly formatVersion: TableMetadata['formatVersion'] }
  | { readonly action: 'assign-uuid'; readonly uuid: string }
  | { readonly action: 'set-location'; readonly location: string }
  | { readonly action: 'remove-schemas'; readonly schemaIds: readonly number[] }
  | { readonly action: 'remove-partition-specs'; readonly specIds: readonly number[] }
  | {
      readonly action: 'set-statistics' | 'set-partition-statistics'
      readonly snapshotId: bigint
      readonly file: JsonObject
    }
  | { readonly action: 'remove-statistics' | 'remove-partition-statistics'; readonly snapshotId: bigint }
  | { readonly action: 'add-encryption-key'; readonly keyId: string; readonly key: JsonObject }
  | { readonly action: 'remove-encryption-key'; readonly keyId: string }

/** The requirements on a number in the metadata, each with the member that it is about. */
export const ID_REQUIREMENTS = {
  'assert-current-schema-id': 'currentSchemaId',
  'assert-last-assigned-field-id': 'lastColumnId',
  'assert-default-spec-id': 'defaultSpecId',
  'assert-last-assigned-partition-id': 'lastPartitionId',
  'assert-default-sort-order-id': 'defaultSortOrderId',
} as const

/** What must be true of the table for a change to apply: the REST catalog protocol's `TableRequirement`. */
export type Requirement =
  | { readonly type: 'assert-table-uuid'; readonly uuid: string | undefined }
  | { readonly type: 'assert-ref-snapshot-id'; readonly ref: string; readonly snapshotId: bigint | undefined }
  | { readonly type: keyof typeof ID_REQUIREMENTS; readonly id: number }

/** What an operation wants done to one version of a table. */
export interface Change {
  readonly updates: readonly Update[]
  readonly requirements: readonly Requirement[]
}

/** The change of an operation that finds nothing to do. */
export const NO_CHANGE: Change = { updates: [], requirements: [] }

/** One try at committing. */
export interface Attempt {
  /** The commit's time. It is never before that of the table's last commit, unless that one lay in the future. */
  readonly timestampMs: number
  /** For files that only this try needs. They are deleted if it loses. */
  readonly files: StagedFiles
}

/**
 * A function from the table's current version to a change. After a lost race it is planned again on the new version.
 * https://iceberg.apache.org/spec/#commit-conflict-resolution-and-retry
 */
export interface Operation {
  /** Files that every try shares. The commit flushes them, or deletes them if it is known to have failed. */
  readonly files?: StagedFiles
  /** Whether it may land in one swap with others like it. True of appends, which cannot conflict. */
  readonly sharesSwap?: boolean
  plan(table: TableState, attempt: Attempt): Promise<Change>
}

/** The change that points a branch at a snapshot, keeping its retention, provided nobody moves it first. */
export async function moveBranch(table: TableState, name: string, snapshotId: bigint): Promise<Change> {
  const current = await table.history.ref(name)
  return {
    updates: [{ action: 'set-snapshot-ref', name, ref: { ...current, type: 'branch', snapshotId } }],
    requirements: [{ type: 'assert-ref-snapshot-id', ref: name, snapshotId: current?.snapshotId }],
  }
}

/** The updates of one kind, in their order. */
export function updatesOf<Action extends Update['action']>(
  updates: readonly Update[],
  action: Action,
): (Update & { readonly action: Action })[] {
  return updates.filter((update): update is Update & { readonly action: Action } => update.action === action)
}

/** The updates that remove some properties and then set others. */
export function propertyUpdates(
  set: readonly (readonly [string, string])[],
  removals: readonly string[],
): Update[] {
  const updates: Update[] = removals.length > 0 ? [{ action: 'remove-properties', removals }] : []
  return set.length > 0
    ? [...updates, { action: 'set-properties', updates: Object.fromEntries(set) }]
    : updates
}

/** Several changes as one. All must have been planned against the same version. */
export function joinChanges(...changes: readonly Change[]): Change {
  return {
    updates: changes.flatMap(({ updates }) => updates),
    requirements: changes.flatMap(({ requirements }) => requirements),
  }
}

/** The change that alters a table's definition. Schema, partitioning and order constrain each other, so it conflicts with a change to any. */
export function redefine(metadata: TableMetadata, updates: readonly Update[]): Change {
  const types = Object.keys(ID_REQUIREMENTS) as (keyof typeof ID_REQUIREMENTS)[]
  return { updates, requirements: types.map((type) => ({ type, id: metadata[ID_REQUIREMENTS[type]] })) }
}

/** The change that does nothing, and is a conflict if the table's definition has moved on from `read`. */
export function sameDefinition(read: TableMetadata): Change {
  return redefine(read, [])
}

/** The snapshot that a commit to the branch builds on. Only main may be written before it exists. */
export async function branchHead(table: TableState, branch: string): Promise<Snapshot | undefined> {
  const ref = await table.history.ref(branch)
  if (!ref && branch === MAIN_BRANCH) return undefined
  if (ref?.type !== 'branch') {
    const problem = ref ? 'is a tag, which cannot be written to' : 'does not exist'
    throw new FirnlakeError(
      ref ? 'INVALID_ARGUMENT' : 'REF_NOT_FOUND',
      `The ref ${show(branch)} of ${table.name} ${problem}. Create a branch first.`,
      { table: table.name, ref: branch },
    )
  }
  const head = await table.history.snapshot(ref.snapshotId)
  if (head) return head
  throw new FirnlakeError(
    'CORRUPT_METADATA',
    `The branch ${show(branch)} of ${table.name} points at snapshot ${ref.snapshotId}, which does not exist. Point it at one that does.`,
    { table: table.name, snapshotId: ref.snapshotId },
  )
}
