import type { PropertyChanges } from '@firnlake/catalog'
import {
  type ColumnEdit,
  type ColumnPath,
  type ColumnPosition,
  editColumn,
  editPartitioning,
  type Operation,
  type Runtime,
  type SnapshotRef,
  updateProperties,
} from '@firnlake/format'
import { createRef } from '@firnlake/planner'
import { checkOptions, checkPropertyChanges, checkText, invalidArgument } from '../arguments.js'
import { toSelector, type VersionOptions } from '../scan-options.js'
import { type ColumnType, toField } from '../schema-input.js'

// Users' arguments for changing a table's definition and refs, checked and turned into operations.

/** What a change to a table's definition or refs came to. */
export interface AlterResult {
  /** False if the table was that way already. */
  readonly committed: boolean
}

/** How to add a column. */
export interface AddColumnOptions extends ColumnPosition {
  readonly doc?: string
  /** The value in existing rows, and in new rows that leave the column out. It needs format version 3. */
  readonly default?: unknown
}

/** Where a tag is to point, and for how long. Without a version, the current snapshot. */
export interface TagOptions extends Omit<VersionOptions, 'version'> {
  /** Expiry drops the ref once its snapshot is this old. */
  readonly maxRefAgeMs?: number
  /** Moves the ref if it exists, instead of failing. */
  readonly replace?: boolean
}

/** Where a branch is to start, and what expiry keeps of it. */
export interface BranchOptions extends TagOptions {
  readonly minSnapshotsToKeep?: number
  readonly maxSnapshotAgeMs?: number
}

const POSITIONS = ['first', 'before', 'after'] as const

/** The operation for an edit whose column has yet to be checked. */
export function columnOperation(edit: ColumnEdit): Operation {
  const { column } = edit
  for (const part of Array.isArray(column) && column.length > 0 ? column : [column])
    checkText("A column's name", part)
  if (edit.kind === 'rename') checkText("A column's new name", edit.to)
  if (edit.kind === 'document' && edit.doc !== undefined) checkText("A column's doc", edit.doc)
  if (edit.kind === 'move') {
    checkOptions('moveColumn', edit.position, POSITIONS)
    if (!POSITIONS.some((name) => edit.position[name]))
      throw invalidArgument('moveColumn needs one of first, before and after.')
  }
  return editColumn(edit)
}

/** `table.addColumn` */
export function addColumnOperation(
  column: ColumnPath,
  type: ColumnType,
  options: AddColumnOptions,
): Operation {
  checkOptions('addColumn', options, ['doc', 'default', ...POSITIONS])
  const field = { ...toField([column].flat(), type), doc: options.doc }
  return columnOperation({ kind: 'add', column, field, default: options.default, position: options })
}

/** `table.addPartitionField` and its kin. */
export function partitionOperation(
  call: string,
  terms: { readonly drop?: unknown; readonly add?: unknown },
  options: { readonly name?: string } = {},
): Operation {
  checkOptions(call, options, ['name'])
  for (const term of Object.values(terms)) checkText(call, term)
  const { drop, add } = terms as { drop?: string; add?: string }
  return editPartitioning({ drop, add: add === undefined ? undefined : { term: add, name: options.name } })
}

/** `table.updateProperties` */
export function propertiesOperation(changes: PropertyChanges): Operation {
  checkPropertyChanges('updateProperties', changes)
  return updateProperties(changes.set ?? {}, changes.remove ?? [])
}

/** `table.createTag` and `table.createBranch` */
export function refOperation(
  type: SnapshotRef['type'],
  name: string,
  options: BranchOptions,
  runtime: Runtime,
): Operation {
  const retention = type === 'tag' ? [] : (['minSnapshotsToKeep', 'maxSnapshotAgeMs'] as const)
  checkText(`A ${type}'s name`, name)
  checkOptions(type === 'tag' ? 'createTag' : 'createBranch', options, [
    'snapshotId',
    'ref',
    'asOf',
    'maxRefAgeMs',
    ...retention,
    'replace',
  ])
  const { minSnapshotsToKeep, replace = false } = options
  if (minSnapshotsToKeep !== undefined && minSnapshotsToKeep >= 2 ** 31)
    throw invalidArgument('minSnapshotsToKeep must be below 2^31.')
  const [maxRefAgeMs, maxSnapshotAgeMs] = [options.maxRefAgeMs, options.maxSnapshotAgeMs].map((ms) =>
    ms === undefined ? ms : BigInt(ms),
  )
  return createRef(
    {
      name,
      at: toSelector(options),
      settings: { type, maxRefAgeMs, maxSnapshotAgeMs, minSnapshotsToKeep },
      replace,
    },
    runtime,
  )
}
