import { type TableState, walkAncestry } from '../metadata/history.js'
import { MAIN_BRANCH, type Snapshot } from '../metadata/snapshot.js'
import { branchHead, type Operation, propertyUpdates } from '../update/operation.js'

// An idempotent write names an application and a version, as Delta Lake's `txn` action does. Iceberg has no such
// thing, so the summary of every snapshot that we write has each application's last version, and a rollback takes the
// versions back too. Table properties repeat those of main, in case expiry leaves only other engines' snapshots.
const VERSION_PREFIX = 'firnlake.txn.'
const MARKS_PREFIX = 'firnlake.txn-marks.'
/** In a snapshot's summary, the application whose version the snapshot does not take over from its parent. */
const RESET_MEMBER = 'firnlake.txn-reset'

type Members = Readonly<Record<string, string>>
type Position = Pick<Snapshot, 'sequenceNumber' | 'timestampMs'>

/**
 * An application's version at one of our snapshots on main, kept in a table property. Our latest snapshot has a mark,
 * and so has each that another engine built on, since a rollback may return to that engine's commit.
 */
interface Mark extends Position {
  readonly version: bigint
  readonly snapshotId: bigint
}

/** What makes a write idempotent: it is skipped if the application has committed this version or a later one. */
export interface Txn {
  readonly appId: string
  readonly version: bigint
}

/** The member of a snapshot summary that records a version. */
export function txnSummary({ appId, version }: Txn): Members {
  return { [VERSION_PREFIX + appId]: String(version) }
}

/** The members of a snapshot summary that set an application's version, even to a lower one, or forget it. */
export function txnResetSummary(appId: string, version: bigint | undefined): Members {
  return { [RESET_MEMBER]: appId, ...(version !== undefined && txnSummary({ appId, version })) }
}

/** A summary that also has its parent's versions, and those of the write that it repeats if it is a cherry-pick. */
export async function withTxnVersions(
  summary: Members,
  table: TableState,
  parent: Snapshot | undefined,
): Promise<Members> {
  const versions = await versionsAt(table, parent)
  if (summary[RESET_MEMBER] !== undefined) versions.delete(summary[RESET_MEMBER])
  for (const [appId, version] of [...versionsIn(summary), ...(await pickedVersions(table, summary))])
    if (version > (versions.get(appId) ?? -1n)) versions.set(appId, version)
  const members = { ...summary }
  for (const [appId, version] of versions) Object.assign(members, txnSummary({ appId, version }))
  return members
}

/** The last version that an application committed to a snapshot or its ancestors. */
export async function txnVersionAt(
  table: TableState,
  head: Snapshot | undefined,
  appId: string,
): Promise<bigint | undefined> {
  return (await versionsAt(table, head)).get(appId)
}

/** Whether a summary, or a table's properties, record any version. */
export function hasTxnVersions(members: Members | undefined): boolean {
  return versionsIn(members).size > 0
}

/** Brings the properties in line with the main branch. Plan it after any operation that may have moved main. */
export const syncTxnProperties: Operation = {
  async plan(table) {
    const { properties } = table.metadata
    const head = await branchHead(table, MAIN_BRANCH)
    const versions = await versionsAt(table, head)
    const set: Record<string, string> = {}
    for (const [appId, version] of versions) {
      const marks = await marksUpTo(table, head!, appId, version)
      Object.assign(set, txnSummary({ appId, version }), { [MARKS_PREFIX + appId]: formatMarks(marks) })
    }
    const changed = Object.entries(set).filter(([key, value]) => properties[key] !== value)
    const removals = [...versionsIn(properties).keys()]
      .filter((appId) => !versions.has(appId))
      .flatMap((appId) => [VERSION_PREFIX + appId, MARKS_PREFIX + appId])
    return { updates: propertyUpdates(changed, removals), requirements: [] }
  },
}

function versionsIn(members: Members = {}): Map<string, bigint> {
  return new Map(
    Object.entries(members)
      .filter(([key, text]) => key.startsWith(VERSION_PREFIX) && /^\d+$/.test(text))
      .map(([key, text]) => [key.slice(VERSION_PREFIX.length), BigInt(text)]),
  )
}

/** Whether firnlake wrote a snapshot, whose summary then has every application's version. */
function isOurs({ summary }: Snapshot): boolean {
  return summary?.['engine-name'] === 'firnlake' || hasTxnVersions(summary)
}

/** A snapshot and its ancestors, as far as the first of ours if there is one. */
async function ancestryToOurs({ history }: TableState, head: Snapshot): Promise<Snapshot[]> {
  if (isOurs(head)) return [head]
  const byId = new Map((await history.snapshots()).map((each) => [each.snapshotId, each]))
  const line = walkAncestry(head.snapshotId, byId)
  return line.slice(0, line.findIndex(isOurs) + 1 || undefined)
}

/** Every application's last version at a snapshot. */
export async function versionsAt(
  table: TableState,
  head: Snapshot | undefined,
): Promise<Map<string, bigint>> {
  const oldest = head && (await ancestryToOurs(table, head)).at(-1)
  if (!oldest || isOurs(oldest)) return versionsIn(oldest?.summary)

  const { properties, currentSnapshotId } = table.metadata
  const versions = new Map<string, bigint>()
  for (const appId of versionsIn(properties).keys()) {
    // Marks after the oldest retained ancestor were rolled back, or their snapshots would be ancestors too.
    const mark = marksBefore(properties, appId, oldest).at(-1)
    if (mark) versions.set(appId, mark.version)
  }
  if (versions.size === 0 || head.snapshotId === currentSnapshotId) return versions
  // The marks say nothing of a branch that left main earlier.
  const main = currentSnapshotId === undefined ? [] : await table.history.ancestry(currentSnapshotId)
  return main.some(({ snapshotId }) => snapshotId === oldest.snapshotId) ? versions : new Map()
}

async function pickedVersions(table: TableState, summary: Members): Promise<[string, bigint][]> {
  const id = summary['source-snapshot-id'] ?? ''
  const picked = /^-?\d+$/.test(id) ? await table.history.snapshot(BigInt(id)) : undefined
  return picked ? ownTxnVersions(table, picked) : []
}

/** The versions that a snapshot's own write recorded, as against those it carried on from its parent. */
export async function ownTxnVersions(table: TableState, snapshot: Snapshot): Promise<[string, bigint][]> {
  const { parentId, summary } = snapshot
  const parent = parentId === undefined ? undefined : await table.history.snapshot(parentId)
  // Without the parent, a version that the snapshot only carried cannot be told from its own.
  if (!parent && parentId !== undefined) return []
  const carried = await versionsAt(table, parent)
  return [...versionsIn(summary)].filter(([appId, version]) => version !== carried.get(appId))
}

/** The marks that an application needs while `head` is current. */
async function marksUpTo(table: TableState, head: Snapshot, appId: string, version: bigint): Promise<Mark[]> {
  const oldest = (await ancestryToOurs(table, head)).at(-1)!
  const marks = marksBefore(table.metadata.properties, appId, oldest)
  if (!isOurs(oldest)) return marks
  if (marks.at(-1)?.snapshotId === oldest.parentId) marks.pop()
  marks.push({ ...oldest, version })
  // A mark answers for the snapshots between it and the next mark. Once the next mark's has expired, so have they.
  while (marks.length > 1 && !(await table.history.snapshot(marks[1]!.snapshotId))) marks.shift()
  return marks
}

function formatMarks(marks: readonly Mark[]): string {
  return marks
    .map((mark) => [mark.version, mark.snapshotId, mark.sequenceNumber, mark.timestampMs].join(':'))
    .join(',')
}

function marksBefore(properties: Members, appId: string, limit: Position): Mark[] {
  const found = (properties[MARKS_PREFIX + appId] ?? '').matchAll(/(\d+):(-?\d+):(\d+):(\d+)/g)
  const marks = Array.from(found, ([, version, snapshotId, sequenceNumber, timestampMs]) => ({
    version: BigInt(version!),
    snapshotId: BigInt(snapshotId!),
    sequenceNumber: Number(sequenceNumber),
    timestampMs: Number(timestampMs),
  }))
  // Clocks differ between engines, so they decide only on version 1, which has no sequence numbers.
  return marks.filter(
    (mark) => (mark.sequenceNumber - limit.sequenceNumber || mark.timestampMs - limit.timestampMs) < 0,
  )
}
