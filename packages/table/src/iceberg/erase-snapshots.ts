import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { editStatistics, statisticsFiles } from '@firnlake/format/metadata/statistics-files'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import { noteSummary } from '@firnlake/format/snapshot/summary'
import { CONSUMER_TAG_PREFIX } from '@firnlake/format/update/former-ref-heads'
import { branchHead, type Operation } from '@firnlake/format/update/operation'
import { ERASED_ROWS } from '@firnlake/model/erased-rows'
import { canonicalLocation, isWithin } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { needsRedacting } from '@firnlake/planner/erasure/erased-summary'
import { HistoryEraser } from '@firnlake/planner/erasure/history-eraser'
import { rowSchemas } from '@firnlake/planner/erasure/row-schemas'
import type { EraseOptions, EraseReport } from '../adapter/eraser.js'
import type { ErasureCondition } from '../erase/condition.js'
import { countLiveRows, RowEraser } from '../erase/row-eraser.js'
import { ErasedFiles } from './erase-files.js'
import { addToJournal } from './erase-journal.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import type { Lineage } from './metadata-lineage.js'
import { readVersion, type WholeTable } from './needed-files.js'
import { foldersOf } from './purge.js'
import { versionOf, writableVersionOf } from './versions.js'

/** What an erasure has done to a table's snapshots, or in a dry run would do. Files are given by `canonicalLocation`. */
export interface ErasedSnapshots {
  readonly condition: ErasureCondition
  /** The files that it has replaced. */
  readonly obsolete: ReadonlySet<string>
  /** The other files that the table no longer needs. */
  readonly released: ReadonlySet<string>
  readonly report: Omit<EraseReport, 'dryRun' | 'deletedFiles' | 'deletedBytes' | 'keptFiles' | 'unreached'>
}

/** Writes the snapshots again without the rows, and swaps them in. It takes in other writers' commits as they land. */
export async function eraseFromSnapshots(
  table: IcebergAdapter,
  lineage: Lineage<WholeTable>,
  condition: ErasureCondition,
  options: EraseOptions,
): Promise<ErasedSnapshots> {
  const catalog = table.catalog('erase')
  const { storage, runtime, replacesSnapshots: isInPlace = false } = catalog
  const [{ signal, onProgress }, start, files] = [options, lineage.latest.state, new StagedFiles(storage)]
  const version = writableVersionOf(start, {
    snapshot: undefined,
    call: { name: 'delete' },
    files,
    runtime,
    signal,
  })
  const content = new ErasedFiles(
    new RowEraser(condition, version, signal),
    start.metadata,
    await rowSchemas(start),
    version.target,
    options,
  )
  const rules = {
    judge: content.judge.bind(content),
    replacementOf: content.replacementOf.bind(content),
    redact: condition.redact.bind(condition),
  }
  const history = new HistoryEraser(start, rules, { files, runtime, isInPlace, signal, onProgress })
  let [refs, currentRows]: [string[], number] = [[], 0]
  const survey = async (latest: TableState): Promise<void> => {
    const [{ metadata }, known] = [latest, content.found.size]
    await history.survey(latest)
    const ids = new Set(history.snapshots.map(({ snapshotId }) => snapshotId))
    refs = [...(await latest.history.refs())]
      .flatMap(([name, { snapshotId }]) =>
        ids.has(snapshotId) && !name.startsWith(CONSUMER_TAG_PREFIX) ? name : [],
      )
      .sort()
    if (content.found.size === known) return
    const snapshot = await branchHead(latest, MAIN_BRANCH)
    const current = versionOf(storage, latest, { snapshot, schema: currentSchema(metadata) })
    currentRows = await countLiveRows(current, content.found, signal)
  }

  await survey(start)
  const mustCommit =
    history.snapshots.length > 0 || (isInPlace && (await oldMetadataMentions(storage, lineage, condition)))
  const released = new Set(mustCommit ? await releasedBy(storage, lineage, history, isInPlace) : [])
  const { location, dataFolder, metadataFolder } = foldersOf(start)
  const isOutside = (file: string): boolean =>
    ![location, dataFolder, metadataFolder].some((folder) => isWithin(file, folder))
  let journaled = -1
  const operation: Operation = {
    files,
    async plan(latest, attempt) {
      await survey(latest)
      const obsolete = [...history.obsolete]
      const unlisted = journaled < 0 ? [...obsolete, ...released] : obsolete.slice(journaled)
      if (unlisted.length > 0)
        await addToJournal(catalog, latest.metadata, unlisted, obsolete.some(isOutside))
      journaled = obsolete.length
      const note = noteSummary(options.message, options.author)
      return history.plan(latest, attempt, { ...note, [ERASED_ROWS]: String(currentRows) })
    },
  }
  if (mustCommit && !options.dryRun) {
    await files.discardOnFailure(async () => {
      await history.write(start)
      await StagedFiles.flush([files])
    })
    await table.commit(operation, signal)
  }

  const storedRows = [...content.found.values()].reduce((sum, { length }) => sum + length, 0)
  const ids = history.snapshots.map(({ snapshotId }) => snapshotId)
  const report = {
    currentRows,
    pastRows: Math.max(0, storedRows - currentRows),
    rewrittenFiles: content.replacements.size,
    rewrittenSnapshots: isInPlace ? ids.length : 0,
    droppedSnapshots: isInPlace ? [] : ids,
    refs,
  }
  return { condition, obsolete: history.obsolete, released, report }
}

/** What goes besides the replaced files: statistics, and either all old metadata files or the files of dropped snapshots. */
async function releasedBy(
  storage: Storage,
  { latest, ancestors }: Lineage<WholeTable>,
  history: HistoryEraser,
  isInPlace: boolean,
): Promise<string[]> {
  const ids = new Set(history.snapshots.map(({ snapshotId }) => String(snapshotId)))
  const extra = editStatistics(latest.file.extra, (list) =>
    list.filter((each) => ids.has(String(each['snapshot-id']))),
  )
  const statistics = statisticsFiles({ extra }).map(canonicalLocation)
  if (isInPlace) return [...statistics, ...ancestors]
  const dropped = await history.dropped(latest.state)
  const gone = new Set(dropped.map(({ snapshotId }) => snapshotId))
  const kept = latest.history.snapshots.filter(({ snapshotId }) => !gone.has(snapshotId))
  const needed = await reachableFiles(storage, latest.metadata, kept)
  const files = await reachableFiles(storage, latest.metadata, dropped)
  return [...statistics, ...[...files].filter((file) => !needed.has(file))]
}

/** A snapshot that has expired leaves its summary in old metadata files. */
async function oldMetadataMentions(
  storage: Storage,
  { ancestors }: Lineage,
  condition: ErasureCondition,
): Promise<boolean> {
  for (const location of condition.hasTextValues ? ancestors : []) {
    const version = await readVersion(storage, location)
    if (version?.history.snapshots.some((each) => needsRedacting(each, (text) => condition.redact(text))))
      return true
  }
  return false
}
