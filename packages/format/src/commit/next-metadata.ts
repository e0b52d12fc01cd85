import { type Json, type JsonObject, JsonReader, parseJson } from '../json.js'
import { EncodedList } from '../metadata/encoded-list.js'
import { logAfterRemoval } from '../metadata/history.js'
import type { MetadataFile } from '../metadata/metadata-file.js'
import { metadataFolder, settings } from '../metadata/properties.js'
import { logEntryToJson, snapshotToJson } from '../metadata/snapshot.js'
import { STATISTICS_LISTS } from '../metadata/statistics-files.js'
import type { TableMetadata } from '../metadata/table-metadata.js'
import { fileNameOf, joinLocation } from '../storage/location.js'
import { applyToExtra } from './apply-update.js'
import { type TableDraft, withChangedRefs } from './table-draft.js'

/** The metadata file that a draft commits, given its base's, and the files that fall off its log. */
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
    file: withoutSnapshots(file, draft.removedSnapshots),
    unlogged: lost.locations(),
  }
}

/** This is the one commit that has to parse the history. */
function withoutSnapshots(file: MetadataFile, removed: ReadonlySet<bigint>): MetadataFile {
  if (removed.size === 0) return file
  const isRemoved = (item: Json): boolean => removed.has(new JsonReader(item, 'metadata').long('snapshot-id'))
  const itemsOf = ({ chunks }: EncodedList): JsonObject[] =>
    parseJson(`[${Buffer.concat(chunks)}]`) as JsonObject[]
  const statistics = STATISTICS_LISTS.flatMap((key) => {
    const list = file.extra?.[key]
    return Array.isArray(list) ? [[key, list.filter((item) => !isRemoved(item))]] : []
  })
  return {
    ...file,
    extra: { ...file.extra, ...Object.fromEntries(statistics) },
    snapshots: EncodedList.EMPTY.append(itemsOf(file.snapshots).filter((item) => !isRemoved(item))),
    snapshotLog: EncodedList.EMPTY.append(logAfterRemoval(itemsOf(file.snapshotLog), isRemoved)),
  }
}

/** A fresh name for the version after `previous`, numbered as other catalogs number theirs. */
export function newMetadataLocation(metadata: TableMetadata, uuid: string, previous?: string): string {
  const version = Number(/^v?(\d{1,15})[-.]/.exec(fileNameOf(previous ?? ''))?.[1] ?? -1) + 1
  return joinLocation(metadataFolder(metadata), `${String(version).padStart(5, '0')}-${uuid}.metadata.json`)
}
