import { schemaFor } from '@firnlake/format/evolution/former-definitions'
import { type TableState, walkAncestry } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH, type Snapshot } from '@firnlake/format/metadata/snapshot'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { keptSnapshots } from '@firnlake/format/metadata/thinned-history'
import { advanceBranch } from '@firnlake/format/snapshot/prepare-snapshot'
import { inheritedManifests, SnapshotProducer } from '@firnlake/format/snapshot/snapshot-producer'
import { summarizeChange } from '@firnlake/format/snapshot/summary'
import { syncTxnProperties, withTxnVersions } from '@firnlake/format/snapshot/txn-versions'
import { joinChanges, moveBranch, type Operation, type Update } from '@firnlake/format/update/operation'
import { groupBy } from '@firnlake/model/collections'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Runtime } from '@firnlake/model/runtime'
import { consumersOf, saveConsumer } from '../consumers/consumer-records.js'
import { removeSnapshots } from '../expiry/remove-snapshots.js'

/** What an erasure makes of the snapshots that held its rows. */
export interface ErasedHistory {
  readonly runtime: Runtime
  /** Those snapshots as they were. */
  readonly snapshots: readonly Snapshot[]
  /** Members for the summaries of the snapshots that the erasure adds. */
  readonly summary: Readonly<Record<string, string>>
  /** A snapshot under the same id, without the rows. */
  rewrite(snapshot: Snapshot): Promise<Snapshot>
  /** The entries of a snapshot's data files that have been replaced, with nothing in them of the rows. */
  tombstones(snapshot: Snapshot): Promise<ManifestEntry[]>
}

/** The steps that replace the snapshots, and then record the erasure in a snapshot on each branch that it changed. */
export async function replaceInPlace(table: TableState, history: ErasedHistory): Promise<Operation[]> {
  const { metadata } = table
  const replaced = new Map<bigint, Snapshot>()
  for (const each of history.snapshots) replaced.set(each.snapshotId, await history.rewrite(each))
  const byId = await keptSnapshots(table)
  const snapshots = [...replaced.values()].filter(({ snapshotId }) => byId.has(snapshotId))
  const steps = [applying({ action: 'replace-snapshots', snapshots })]
  for (const consumer of consumersOf(table)) {
    const thinned = consumer.thinned && replaced.get(consumer.thinned.snapshotId)
    if (thinned) steps.push({ plan: (draft) => saveConsumer(draft, { ...consumer, thinned }) })
  }

  const branches = [...(await table.history.refs())].filter(([, { type }]) => type === 'branch')
  const byHead = groupBy(branches, ([, { snapshotId }]) => snapshotId)
  const staged = [...byId.values()].flatMap(({ snapshotId, summary }) =>
    summary?.['wap.id'] ? snapshotId : [],
  )
  const behind = new Set<bigint | undefined>(staged.map((id) => byId.get(id)!.parentId))
  for (const id of byHead.keys()) for (const { parentId } of walkAncestry(id, byId)) behind.add(parentId)
  for (const [id, refs] of byHead) {
    const [head, names] = [byId.get(id), refs.map(([name]) => name)]
    if (!head || !(replaced.has(id) || names.includes(MAIN_BRANCH))) continue
    // A new snapshot would stop a fast-forward to a branch that is ahead, or claim the columns of a replacement.
    if (behind.has(id) || schemaFor(metadata, head) !== currentSchema(metadata)) continue
    steps.push(recordErasure(names, history, replaced.has(id) ? await history.tombstones(head) : []))
  }
  return steps
}

/** A snapshot that changes no row. Its entries tell Iceberg Java that a write in progress has lost its data files. */
function recordErasure(
  branches: readonly string[],
  { runtime, summary }: ErasedHistory,
  tombstones: readonly ManifestEntry[],
): Operation {
  return {
    async plan(table, attempt) {
      const [producer, { metadata, history }] = [new SnapshotProducer(runtime), table]
      const { snapshotId } = producer
      const branch = branches.includes(MAIN_BRANCH) ? MAIN_BRANCH : branches[0]!
      const parent = await history.snapshot((await history.ref(branch))!.snapshotId)
      const entries = tombstones.map((entry) => ({ ...entry, status: 'deleted', snapshotId }) as const)
      const manifests = [
        ...(await producer.writeManifests(metadata, entries, attempt.files)),
        ...(await inheritedManifests(attempt.files.storage, metadata, parent)),
      ]
      const content = {
        parent,
        manifests,
        summary: { ...summarizeChange([], []), operation: 'replace', ...summary },
      }
      const others = branches.filter((name) => name !== branch)
      return joinChanges(
        await advanceBranch(producer, table, branch, attempt, content),
        ...(await Promise.all(others.map((name) => moveBranch(table, name, snapshotId)))),
      )
    },
  }
}

/**
 * The steps for a catalog that can only add and remove snapshots. Each ref moves to a copy of its snapshot, and the
 * snapshots that held the rows are removed. As after thinning, firnlake can see across the gaps.
 */
export async function replaceHeads(table: TableState, history: ErasedHistory): Promise<Operation[]> {
  const [byId, refs] = [await keptSnapshots(table), [...(await table.history.refs())]]
  const erased = new Set(history.snapshots.map(({ snapshotId }) => snapshotId))
  const copies = new Map<bigint, bigint>()
  const steps: Operation[] = []
  for (const old of byId.values()) {
    const own = refs.filter(([, { snapshotId }]) => snapshotId === old.snapshotId)
    if (!erased.has(old.snapshotId) || own.length === 0) continue
    const producer = new SnapshotProducer(history.runtime)
    const ancestor = walkAncestry(old.snapshotId, byId).find(
      ({ snapshotId: id }) => copies.has(id) || !erased.has(id),
    )
    const parentId = ancestor && (copies.get(ancestor.snapshotId) ?? ancestor.snapshotId)
    copies.set(old.snapshotId, producer.snapshotId)
    const rewritten = await history.rewrite(old)
    const totals = Object.entries(rewritten.summary ?? {}).filter(([key]) => key.startsWith('total-'))
    const members = {
      operation: 'overwrite',
      'engine-name': 'firnlake',
      ...Object.fromEntries(totals),
      ...history.summary,
    }
    steps.push({
      async plan(draft, attempt) {
        const content = {
          parent: parentId === undefined ? undefined : await draft.history.snapshot(parentId),
          manifests: await inheritedManifests(attempt.files.storage, draft.metadata, rewritten),
          summary: await withTxnVersions(members, table, old),
        }
        const copy = await producer.writeSnapshot(draft.metadata, content, attempt)
        const snapshot = { ...copy, schemaId: old.schemaId ?? copy.schemaId }
        const moves = own.map(
          ([name, ref]): Update => ({
            action: 'set-snapshot-ref',
            name,
            ref: { ...ref, snapshotId: copy.snapshotId },
          }),
        )
        return { updates: [{ action: 'add-snapshot', snapshot }, ...moves], requirements: [] }
      },
    })
  }
  for (const consumer of consumersOf(table)) {
    const snapshotId = consumer.snapshotId === undefined ? undefined : copies.get(consumer.snapshotId)
    if (snapshotId !== undefined)
      steps.push({ plan: (draft) => saveConsumer(draft, { ...consumer, snapshotId }) })
  }
  const removed = history.snapshots.filter(({ snapshotId }) => byId.has(snapshotId))
  const remove: Operation = {
    plan: async (draft) => ({
      updates: await removeSnapshots(draft, await keptSnapshots(draft), removed, 'thinning'),
      requirements: [],
    }),
  }
  return [...steps, remove, syncTxnProperties]
}

/** The operation that makes an update whatever the table is like. */
export function applying(update: Update): Operation {
  return { plan: async () => ({ updates: [update], requirements: [] }) }
}
