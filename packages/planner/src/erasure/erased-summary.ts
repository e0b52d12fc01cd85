import { isDeepStrictEqual } from 'node:util'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import type { ChangedEntry } from '@firnlake/format/snapshot/history-rewriter'
import {
  AUTHOR_MEMBER,
  isComputedMember,
  MESSAGE_MEMBER,
  summarizeChange,
  withTotals,
} from '@firnlake/format/snapshot/summary'

type Summary = Readonly<Record<string, string>>

/** Members that engines go by, such as Flink's last checkpoint. A number in one equals an erased id only by chance. */
const ENGINE_MEMBER =
  /^(flink\.|kafka\.|spark\.|engine-|manifests-|entries-|changed-partition-count$|source-snapshot-id$)/

/** A summary with the counts that its snapshot's manifests have after some changes. */
export function recounted(snapshot: Snapshot, changes: readonly ChangedEntry[]): Summary | undefined {
  const { snapshotId, summary } = snapshot
  if (!summary || changes.length === 0) return summary
  const filesOf = (side: 'file' | 'after', keep: (entry: ChangedEntry) => boolean): ChangedEntry['file'][] =>
    changes.filter(keep).flatMap((entry) => entry[side] ?? [])
  const isLive = ({ status }: ChangedEntry): boolean => status !== 'deleted'
  const totals = withTotals(summarizeChange(filesOf('after', isLive), filesOf('file', isLive)), snapshot)
  const [before, after] = (['file', 'after'] as const).map((side) =>
    summarizeChange(
      filesOf(side, (entry) => entry.status === 'added' && entry.snapshotId === snapshotId),
      filesOf(side, (entry) => !isLive(entry) && entry.snapshotId === snapshotId),
    ),
  )

  // Iceberg Java can add a member for each partition, which has the partition's values in its name.
  const members = Object.entries(summary).filter(([key]) => !/^partition(s\.|-summaries-included$)/.test(key))
  return Object.fromEntries(
    members.map(([key, text]) => {
      if (key.startsWith('total-')) return [key, totals[key] ?? text]
      if (!/^(added|deleted|removed)-/.test(key) || !before![key]) return [key, text]
      return [key, String(Math.max(0, Number(text) - Number(before![key]) + Number(after![key] ?? 0)))]
    }),
  )
}

/** A summary with `redact` applied to all that a user may have worded. */
export function redacted(
  summary: Summary | undefined,
  redact: (text: string) => string,
): Summary | undefined {
  const isWorded = (key: string): boolean =>
    key === MESSAGE_MEMBER || key === AUTHOR_MEMBER || !(isComputedMember(key) || ENGINE_MEMBER.test(key))
  const members = Object.entries(summary ?? {}).map(([key, text]) => {
    if (!isWorded(key)) return [key, text]
    return [key.startsWith('firnlake.') ? key : redact(key), redact(text)]
  })
  return summary && Object.fromEntries(members)
}

/** Whether `redacted` would change a snapshot's summary. */
export function needsRedacting({ summary }: Snapshot, redact: (text: string) => string): boolean {
  return !isDeepStrictEqual({ ...redacted(summary, redact) }, { ...summary })
}
