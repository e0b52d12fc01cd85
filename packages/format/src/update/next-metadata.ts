import { type Json, type JsonObject, JsonReader, parseVerbatimJson } from '@firnlake/model/json'
import { settings } from '@firnlake/model/properties/table-properties'
import { EncodedList } from '../metadata/encoded-list.js'
import { logAfterRemoval, withCorrectTimes } from '../metadata/history.js'
import type { MetadataFile } from '../metadata/metadata-file.js'
import { MetadataLog } from '../metadata/metadata-log.js'
import { logEntryToJson, readLogEntry, snapshotToJson } from '../metadata/snapshot.js'
import { editStatistics } from '../metadata/statistics-files.js'
import { applyToExtra } from './apply-update.js'
import { type TableDraft, withChangedRefs } from './table-draft.js'

/** The metadata file that commits a draft, made from the file before it. `unlogged` are the files that its log drops. */
export function nextMetadataFile(
  base: MetadataFile,
  draft: TableDraft,
): { file: MetadataFile; unlogged: string[] } {
  const { kept, lost } = base.metadataLog.add(
    { location: draft.base.metadataLocation, timestampMs: base.metadata.lastUpdatedMs },
    Math.max(1, settings.previousVersions(draft.metadata.properties)),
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
    file: withoutSnapshots(corrected(file, draft), draft.removedSnapshots),
    unlogged: lost.locations(),
  }
}

/** Only a commit that removes snapshots or corrects times has to parse the history. */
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

function withoutSnapshots(file: MetadataFile, removed: ReadonlySet<bigint>): MetadataFile {
  if (removed.size === 0) return file
  const isRemoved = (item: Json): boolean => removed.has(new JsonReader(item, 'metadata').long('snapshot-id'))
  return {
    ...file,
    extra: editStatistics(file.extra, (list) => list.filter((item) => !isRemoved(item))),
    snapshots: EncodedList.EMPTY.append(itemsOf(file.snapshots).filter((item) => !isRemoved(item))),
    snapshotLog: EncodedList.EMPTY.append(logAfterRemoval(itemsOf(file.snapshotLog), isRemoved)),
  }
}
