import type { ContentFile } from '../manifest/model.js'
import type { Snapshot } from '../metadata/snapshot.js'
import { tupleKey } from '../values/datum.js'

/** Each running total of a snapshot summary, with the member that adds to it. */
const TOTALS = {
  'total-data-files': 'added-data-files',
  'total-records': 'added-records',
  'total-files-size': 'added-files-size',
  'total-delete-files': 'added-delete-files',
  'total-position-deletes': 'added-position-deletes',
  'total-equality-deletes': 'added-equality-deletes',
} as const

/** The members of a summary that describe added data files. */
export function summarizeAdded(files: readonly ContentFile[]): Record<string, string> {
  const sum = (measure: (file: ContentFile) => number): string =>
    String(files.reduce((total, file) => total + measure(file), 0))
  const partitions = new Set(files.map((file) => tupleKey([file.specId, ...file.partition])))
  return {
    'added-data-files': String(files.length),
    'added-records': sum((file) => file.recordCount),
    'added-files-size': sum((file) => file.sizeInBytes),
    'changed-partition-count': String(partitions.size),
  }
}

/** A summary with its running totals. A total that the parent lacks is left out, never guessed. */
export function withTotals(
  summary: Readonly<Record<string, string>>,
  parent: Snapshot | undefined,
): Record<string, string> {
  const complete = { ...summary }
  for (const [total, added] of Object.entries(TOTALS)) {
    const before = parent ? Number(parent.summary?.[total]) : 0
    if (Number.isSafeInteger(before)) complete[total] = String(before + Number(summary[added] ?? 0))
  }
  return complete
}
