import type { MetadataFile } from '../metadata/metadata-file.js'
import { metadataFolder, settings } from '../metadata/properties.js'
import { logEntryToJson, snapshotToJson } from '../metadata/snapshot.js'
import type { TableMetadata } from '../metadata/table-metadata.js'
import { fileNameOf, joinLocation } from '../storage/location.js'
import { type TableDraft, withChangedRefs } from './table-draft.js'

/** The metadata file that a draft commits, given its base's, and the files that fall off its log. */
export function nextMetadataFile(
  base: MetadataFile,
  draft: TableDraft,
): { file: MetadataFile; unlogged: string[] } {
  const log = [
    ...base.metadataLog,
    { location: draft.base.metadataLocation, timestampMs: base.metadata.lastUpdatedMs },
  ]
  const excess = Math.max(0, log.length - Math.max(1, settings.previousVersions(draft.metadata.properties)))
  const file: MetadataFile = {
    metadata: draft.metadata,
    refs: withChangedRefs(base.refs, draft),
    metadataLog: log.slice(excess),
    extra: base.extra,
    snapshots: base.snapshots.append(draft.addedSnapshots.map(snapshotToJson)),
    snapshotLog: base.snapshotLog.append(draft.addedLog.map(logEntryToJson)),
  }
  return { file, unlogged: log.slice(0, excess).map((entry) => entry.location) }
}

/** A fresh name for the version after `previous`, numbered as other catalogs number theirs. */
export function newMetadataLocation(metadata: TableMetadata, uuid: string, previous?: string): string {
  const version = Number(/^v?(\d{1,15})[-.]/.exec(fileNameOf(previous ?? ''))?.[1] ?? -1) + 1
  return joinLocation(metadataFolder(metadata), `${String(version).padStart(5, '0')}-${uuid}.metadata.json`)
}
