import { type ContentFile, partitionKey } from '@firnlake/model/files/content-file'
import type { Snapshot } from '../metadata/snapshot.js'

type Summary = Readonly<Record<string, string>>
type Measure = (file: ContentFile) => number

const rowsOf =
  (content: ContentFile['content']): Measure =>
  (file) =>
    file.content === content ? file.recordCount : 0
const filesThat =
  (counts: (file: ContentFile) => boolean): Measure =>
  (file) =>
    Number(counts(file))

/**
 * What a summary counts, by the name that follows `added-` and `removed-`. The first six also have a running total.
 * https://iceberg.apache.org/spec/#optional-snapshot-summary-fields
 */
const MEASURES: readonly (readonly [string, Measure])[] = [
  ['data-files', filesThat(({ content }) => content === 'data')],
  ['records', rowsOf('data')],
  ['files-size', (file) => file.contentSizeInBytes ?? file.sizeInBytes],
  ['delete-files', filesThat(({ content }) => content !== 'data')],
  ['position-deletes', rowsOf('position-deletes')],
  ['equality-deletes', rowsOf('equality-deletes')],
  [
    'position-delete-files',
    filesThat(({ content, format }) => content === 'position-deletes' && format !== 'puffin'),
  ],
  ['equality-delete-files', filesThat(({ content }) => content === 'equality-deletes')],
  ['dvs', filesThat(({ format }) => format === 'puffin')],
]
const TOTALLED = MEASURES.slice(0, 6).map(([name]) => name)

const removedKey = (name: string): string =>
  `${name === 'data-files' || name === 'records' ? 'deleted' : 'removed'}-${name}`

/** In a snapshot's summary, the message that was given with its write. */
export const MESSAGE_MEMBER = 'firnlake.message'
/** In a snapshot's summary, the author that was given with its write. */
export const AUTHOR_MEMBER = 'firnlake.author'

/** The members of a summary that hold a message and an author. */
export function noteSummary(message: string | undefined, author: string | undefined): Summary {
  return { ...(message && { [MESSAGE_MEMBER]: message }), ...(author && { [AUTHOR_MEMBER]: author }) }
}

/** Whether a member of a summary is one that commits compute. */
export function isComputedMember(key: string): boolean {
  const isCount = MEASURES.some(([name]) =>
    [`added-${name}`, removedKey(name), `total-${name}`].includes(key),
  )
  return isCount || key === 'operation' || key.startsWith('firnlake.')
}

/** The members of a summary that say what its snapshot did. */
export function summarizeChange(
  added: readonly ContentFile[],
  removed: readonly ContentFile[],
): Record<string, string> {
  const addsRows = added.some(({ content }) => content === 'data')
  const removesRows = removed.length > 0 || added.some(({ content }) => content !== 'data')
  const summary: Record<string, string> = {
    operation: removesRows ? (addsRows ? 'overwrite' : 'delete') : 'append',
  }
  for (const [name, measure] of MEASURES) {
    const [plus, minus] = [added, removed].map((files) => files.reduce((sum, file) => sum + measure(file), 0))
    if (plus) summary[`added-${name}`] = String(plus)
    if (minus) summary[removedKey(name)] = String(minus)
  }
  summary['changed-partition-count'] = String(new Set([...added, ...removed].map(partitionKey)).size)
  summary['engine-name'] = 'firnlake'
  return summary
}

/** A summary with its running totals. A total that the parent lacks is left out, never guessed. */
export function withTotals(summary: Summary, parent: Snapshot | undefined): Record<string, string> {
  const complete = { ...summary }
  for (const name of TOTALLED) {
    const before = parent ? Number(parent.summary?.[`total-${name}`]) : 0
    const total = before + Number(summary[`added-${name}`] ?? 0) - Number(summary[removedKey(name)] ?? 0)
    if (Number.isSafeInteger(total) && total >= 0) complete[`total-${name}`] = String(total)
  }
  return complete
}

/** Whether a snapshot is known to hold its parent's rows: a compaction, or one of ours that only records a `txn`. */
export function keepsParentsRows({ summary }: Snapshot): boolean {
  const isEmpty = summary?.['engine-name'] === 'firnlake' && summary['changed-partition-count'] === '0'
  return isEmpty || summary?.operation === 'replace'
}

/** The member of a revert's summary that names the snapshot which it undid. */
export const REVERTS_MEMBER = 'firnlake.reverts'

/**
 * Whether a snapshot was made on an empty table, as the first is, and that of a replacement. PyIceberg's expiry also
 * leaves one without a parent, but that has files besides its own. BigQuery names no parent, and calls each a `replace`.
 */
export function startsLine({ parentId, summary = {} }: Snapshot): boolean {
  return (
    parentId === undefined &&
    summary.operation !== 'replace' &&
    !(Number(summary['total-data-files']) > Number(summary['added-data-files'] ?? 0)) &&
    !summary['deleted-data-files']
  )
}
