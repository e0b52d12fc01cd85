import { type TableState, walkAncestry } from '../metadata/history.js'
import { MAIN_BRANCH, type Snapshot } from '../metadata/snapshot.js'
import { branchHead, type Operation, type Update } from './operation.js'

// An application's last version is in the summary of each snapshot that we write, so that a rollback takes
// it back. Table properties repeat it, for when other engines' commits are all that expiry has left.
const VERSION_PREFIX = 'firnlake.txn.'
const TIME_PREFIX = 'firnlake.txn-timestamp-ms.'

type Members = Readonly<Record<string, string>>

/** What makes a write idempotent: it is skipped if the application has committed this version or a later one. */
export interface Txn {
  readonly appId: string
  readonly version: bigint
}

/** The member of a snapshot summary that records a version. */
export function txnSummary({ appId, version }: Txn): Members {
  return { [VERSION_PREFIX + appId]: String(version) }
}

/** A summary that also has its parent's versions. */
export function withTxnVersions(summary: Members, parent: Snapshot | undefined): Members {
  const carried = Object.entries(parent?.summary ?? {}).filter(
    ([key, version]) =>
      key.startsWith(VERSION_PREFIX) && (toVersion(version) ?? -1n) > (toVersion(summary[key]) ?? -1n),
  )
  return carried.length > 0 ? { ...summary, ...Object.fromEntries(carried) } : summary
}

function toVersion(text: string | undefined): bigint | undefined {
  return text !== undefined && /^\d+$/.test(text) ? BigInt(text) : undefined
}

/** The last version that an application committed to a snapshot or its ancestors. */
export async function txnVersionAt(
  { metadata, history }: TableState,
  head: Snapshot | undefined,
  appId: string,
): Promise<bigint | undefined> {
  if (!head) return undefined
  const key = VERSION_PREFIX + appId
  let line = [head]
  if (head.summary?.[key] === undefined) {
    line = walkAncestry(
      head.snapshotId,
      new Map((await history.snapshots()).map((each) => [each.snapshotId, each])),
    )
  }
  const recorded = line.find(({ summary }) => summary?.[key] !== undefined)
  if (recorded) return toVersion(recorded.summary?.[key])
  // A version from after the oldest ancestor would be in a summary, so its snapshot has been rolled back.
  const { properties } = metadata
  return Number(properties[TIME_PREFIX + appId]) < line.at(-1)!.timestampMs
    ? toVersion(properties[key])
    : undefined
}

/** Brings the properties in line with the main branch. It follows any operation that may have moved that. */
export const syncTxnProperties: Operation = {
  async plan(table) {
    const { properties } = table.metadata
    const head = await branchHead(table, MAIN_BRANCH)
    const keys = [...Object.keys(properties), ...Object.keys(head?.summary ?? {})].filter((key) =>
      key.startsWith(VERSION_PREFIX),
    )
    const set: Record<string, string> = {}
    const remove: string[] = []
    for (const key of new Set(keys)) {
      const appId = key.slice(VERSION_PREFIX.length)
      const version = await txnVersionAt(table, head, appId)
      if (version === undefined) remove.push(key, TIME_PREFIX + appId)
      else if (String(version) !== properties[key]) {
        Object.assign(set, { [key]: String(version), [TIME_PREFIX + appId]: String(head!.timestampMs) })
      }
    }
    const updates: Update[] = []
    if (remove.length > 0) updates.push({ action: 'remove-properties', removals: remove })
    if (Object.keys(set).length > 0) updates.push({ action: 'set-properties', updates: set })
    return { updates, requirements: [] }
  },
}
