import { checkOptions } from '@firnlake/model/arguments/checks'
import type { SnapshotId } from '@firnlake/model/arguments/versions'
import { invalidArgument } from '@firnlake/model/errors'
import type { TableAdapter, VersionSelector } from '../adapter/table-adapter.js'
import { toSelector, VERSION_OPTIONS, type VersionOptions } from '../scan/scan-options.js'

/** A version of a table: a snapshot id or the number of a Delta Lake version, or what a scan takes, such as `{ ref }` or `{ asOf }`. */
export type VersionName = SnapshotId | VersionOptions

/** A commit: the id of its snapshot, or on Delta Lake the number of its version. */
export type CommitName = SnapshotId | Pick<VersionOptions, 'snapshotId' | 'version'>

/** Reads the name of a version. */
export function selectorOf({ format }: TableAdapter, option: string, name: VersionName): VersionSelector {
  if (name instanceof Date || (typeof name === 'string' && !/^-?\d+$/.test(name)))
    throw invalidArgument(
      `${option} takes an id or a version number. Pass a time as { asOf }, and a tag or branch as { ref }.`,
    )
  if (typeof name !== 'object' || name === null)
    return toSelector(format === 'delta' ? { version: name as number } : { snapshotId: name })
  checkOptions(option, name, [...VERSION_OPTIONS, 'nearest'])
  if (VERSION_OPTIONS.every((each) => name[each] === undefined))
    throw invalidArgument(`${option} needs version, snapshotId, ref or asOf.`)
  return toSelector(name)
}

/** Reads the name of a commit. */
export function commitSelector({ format }: TableAdapter, option: string, name: CommitName): VersionSelector {
  const isObject = typeof name === 'object' && name !== null
  if (isObject) checkOptions(option, name, ['snapshotId', 'version'])
  if (isObject && (name.snapshotId ?? name.version) !== undefined) return toSelector(name)
  const id = (name ?? null) as number
  return toSelector(format === 'delta' ? { version: id } : { snapshotId: id })
}
