import type { PartitionEdit } from '@firnlake/format/evolution/evolve-partitioning'
import type { SnapshotRef } from '@firnlake/format/metadata/snapshot'
import { checkOptions, checkText } from '@firnlake/model/arguments/checks'
import { invalidArgument } from '@firnlake/model/errors'
import type { NewRef } from '@firnlake/planner/branching/refs'
import { toSelector, type VersionOptions } from './scan/scan-options.js'

/** Where a tag is to point, and for how long. Without a version, the current snapshot. */
export interface TagOptions extends Omit<VersionOptions, 'version'> {
  /** Expiry drops the ref once this long has passed from now. Each commit to a branch puts that off. */
  readonly maxRefAgeMs?: number
  /** Moves the ref if it exists, instead of failing. */
  readonly replace?: boolean
}

/** Where a branch is to start, and what expiry keeps of it. */
export interface BranchOptions extends TagOptions {
  readonly minSnapshotsToKeep?: number
  readonly maxSnapshotAgeMs?: number
}

/** Checks the arguments of a call that adds, drops or replaces a partition field. */
export function partitionEdit(
  call: string,
  terms: { readonly drop?: unknown; readonly add?: unknown },
  options: { readonly name?: string } = {},
): PartitionEdit {
  checkOptions(call, options, ['name'])
  for (const term of Object.values(terms)) checkText(call, term)
  const { drop, add } = terms as { drop?: string; add?: string }
  return { drop, add: add === undefined ? undefined : { term: add, name: options.name } }
}

/** Checks the arguments of `createTag` or `createBranch`. */
export function newRef(type: SnapshotRef['type'], name: string, options: BranchOptions): NewRef {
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
  const settings = { type, maxRefAgeMs, maxSnapshotAgeMs, minSnapshotsToKeep }
  return { name, at: toSelector(options), settings, replace }
}
