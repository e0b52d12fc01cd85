import { mapInSteps } from '@firnlake/model/concurrency'
import type { Commit } from '../log/commit-file.js'
import { type FileSpan, type KeptVersion, keptFrom } from '../log/kept-history.js'
import { type DeltaState, logicalFileKey } from '../log/state.js'

/**
 * An index's `files` once the horizon has moved from `start` over some commits. A live file without a span is in every
 * kept version.
 */
export async function spansAfter(
  spans: readonly FileSpan[],
  start: DeltaState,
  commits: readonly Commit[],
  kept: readonly KeptVersion[],
): Promise<FileSpan[]> {
  const ended = spans.filter(({ until }) => until !== undefined)
  const live = new Map<string, FileSpan>()
  await mapInSteps([...start.files().live.values()], (add) =>
    live.set(logicalFileKey(add), { file: fileOf(add), from: 0 }),
  )
  await mapInSteps(spans, (span) => span.until === undefined && live.set(logicalFileKey(span.file), span))
  await mapInSteps(commits, ({ version, adds, removes }) => {
    for (const key of removes.map(logicalFileKey)) {
      const span = live.get(key)
      if (span) ended.push({ ...span, until: version })
      live.delete(key)
    }
    // Spark adds a live file again to give it statistics.
    for (const add of adds)
      if (!live.has(logicalFileKey(add))) live.set(logicalFileKey(add), { file: fileOf(add), from: version })
  })
  return [
    ...ended.filter(({ from, until }) => (keptFrom(kept, from)?.version ?? Infinity) < until!),
    ...[...live.values()].filter(({ from }) => from > (kept[0]?.version ?? Infinity)),
  ]
}

function fileOf({ path, deletionVector }: FileSpan['file']): FileSpan['file'] {
  return { path, deletionVector }
}
