import { type Json, type JsonObject, JsonReader, parseVerbatimJson } from '@firnlake/model/json'
import { settings } from '@firnlake/model/properties/table-properties'
import { fileNameOf } from '@firnlake/model/storage/location'
import { EncodedList } from '../metadata/encoded-list.js'
import { logAfterRemoval, withCorrectTimes } from '../metadata/history.js'
import type { MetadataFile } from '../metadata/metadata-file.js'
import { MetadataLog } from '../metadata/metadata-log.js'
import { approximateSize } from '../metadata/metadata-sections.js'
import { logEntryToJson, readLogEntry, snapshotToJson } from '../metadata/snapshot.js'
import { editStatistics } from '../metadata/statistics-files.js'
import { erasedMs } from '../metadata/table-metadata.js'
import { applyToExtra } from './apply-update.js'
import type { Operation } from './operation.js'
import { type TableDraft, withChangedRefs } from './table-draft.js'

/** About how many bytes of superseded files a `metadata-log` names, unless the table says how many versions to keep. */
const LOG_BYTES = 16 * 1024 * 1024
/** A commit that changes this property logs only the version before it. The REST protocol has no update for that. */
const CUT_PROPERTY = 'firnlake.metadata-log.cut-at'
const PREVIOUS_VERSIONS_PROPERTY = 'write.metadata.previous-versions-max'

/** A commit that drops all but the newest entry from the `metadata-log`, where `isLogLeftToUs`. */
export const cutMetadataLog: Operation = {
  plan: async ({ metadataLocation }) => ({
    updates: [{ action: 'set-properties', updates: { [CUT_PROPERTY]: fileNameOf(metadataLocation) } }],
    requirements: [],
  }),
}

/** Whether `cutMetadataLog` would shorten a file's log. Another vendor's REST server shows that it will not by ignoring one. */
export function isLogLeftToUs({ metadata: { properties }, metadataLog }: MetadataFile): boolean {
  const wasIgnored = metadataLog
    .locations()
    .some((location, index) => index > 0 && fileNameOf(location) === properties[CUT_PROPERTY])
  return hasDefaultLog(properties) && !wasIgnored
}

function hasDefaultLog(properties: Readonly<Record<string, string>>): boolean {
  return settings.deleteOldMetadata(properties) && properties[PREVIOUS_VERSIONS_PROPERTY] === undefined
}

/** How many entries the next log may have. */
function logLimit(base: MetadataFile, { metadata: { properties } }: TableDraft, baseBytes: number): number {
  const versions = settings.previousVersions(properties)
  if (!hasDefaultLog(properties)) return versions
  if (properties[CUT_PROPERTY] !== base.metadata.properties[CUT_PROPERTY]) return 1
  return Math.min(versions, Math.floor(LOG_BYTES / baseBytes))
}

/**
 * The metadata file that commits a draft, made from the file before it, whose size is `baseBytes`.
 * `unlogged` are the files that its log drops.
 */
export function nextMetadataFile(
  base: MetadataFile,
  draft: TableDraft,
  baseBytes: number = approximateSize(base),
): { file: MetadataFile; unlogged: string[] } {
  // Every earlier version leads to the erased rows. The erasure deletes those files itself, at once.
  const isErasure = erasedMs(draft.metadata) !== erasedMs(base.metadata)
  const { kept, lost } = base.metadataLog.add(
    { location: draft.base.metadataLocation, timestampMs: base.metadata.lastUpdatedMs },
    isErasure ? 0 : Math.max(1, logLimit(base, draft, baseBytes)),
  )
  const file: MetadataFile = {
    metadata: draft.metadata,
    refs: withChangedRefs(base.refs, draft),
    metadataLog: kept,
    extra: draft.updates.reduce(applyToExtra, base.extra),
    snapshots: base.snapshots.append(draft.addedSnapshots.map(snapshotToJson)),
    snapshotLog: base.snapshotLog.append(draft.addedLog.map(logEntryToJson)),
  }
  return {
    file: withoutSnapshots(withReplacements(corrected(file, draft), draft), draft.removedSnapshots),
    unlogged: isErasure ? [] : lost.locations(),
  }
}

/** Only a commit that removes or replaces snapshots or corrects times has to parse the history. */
function itemsOf({ chunks }: EncodedList): JsonObject[] {
  return parseVerbatimJson(`[${Buffer.concat(chunks)}]`) as JsonObject[]
}

function corrected(file: MetadataFile, { timeCorrection, addedLog }: TableDraft): MetadataFile {
  if (!timeCorrection) return file
  const log = itemsOf(file.snapshotLog).map((item) => readLogEntry(new JsonReader(item, 'snapshot-log')))
  const earlier = withCorrectTimes(log.slice(0, log.length - addedLog.length), timeCorrection)
  return {
    ...file,
    metadataLog: MetadataLog.of(withCorrectTimes(file.metadataLog.entries(), timeCorrection)),
    snapshotLog: EncodedList.EMPTY.append([...earlier, ...addedLog].map(logEntryToJson)),
  }
}

function idOf(item: Json): bigint {
  return new JsonReader(item, 'metadata').long('snapshot-id')
}

function withReplacements(file: MetadataFile, { replacedSnapshots }: TableDraft): MetadataFile {
  if (replacedSnapshots.size === 0) return file
  const snapshots = itemsOf(file.snapshots).map((item) => {
    const replacement = replacedSnapshots.get(idOf(item))
    return replacement ? snapshotToJson(replacement) : item
  })
  return {
    ...file,
    extra: editStatistics(file.extra, (list) => list.filter((item) => !replacedSnapshots.has(idOf(item)))),
    snapshots: EncodedList.EMPTY.append(snapshots),
  }
}

function withoutSnapshots(file: MetadataFile, removed: ReadonlySet<bigint>): MetadataFile {
  if (removed.size === 0) return file
  const isRemoved = (item: Json): boolean => removed.has(idOf(item))
  return {
    ...file,
    extra: editStatistics(file.extra, (list) => list.filter((item) => !isRemoved(item))),
    snapshots: EncodedList.EMPTY.append(itemsOf(file.snapshots).filter((item) => !isRemoved(item))),
    snapshotLog: EncodedList.EMPTY.append(logAfterRemoval(itemsOf(file.snapshotLog), isRemoved)),
  }
}
