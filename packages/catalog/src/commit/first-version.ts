import { type HistoryContent, memoryHistory, type TableState } from '@firnlake/format/metadata/history'
import type { MetadataFile } from '@firnlake/format/metadata/metadata-file'
import { nextMetadataFile } from '@firnlake/format/update/next-metadata'
import { TableDraft } from '@firnlake/format/update/table-draft'
import type { Runtime } from '@firnlake/model/runtime'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { NewTable } from '../api/catalog.js'

/** A new table's first metadata file: the empty one, with whatever `fill` does to it. Its files join `files`. */
export async function firstVersion(
  identity: Pick<TableState, 'name' | 'metadataLocation'>,
  empty: MetadataFile,
  fill: NewTable['fill'],
  files: StagedFiles,
  runtime: Runtime,
): Promise<{ readonly file: MetadataFile; readonly history: HistoryContent }> {
  const history = { snapshots: [], log: [], refs: empty.refs }
  if (!fill) return { file: empty, history }
  const base = { ...identity, metadata: empty.metadata, history: memoryHistory(history) }
  const draft = await filledDraft(base, fill, files, runtime)
  const file = { ...nextMetadataFile(empty, draft).file, metadataLog: empty.metadataLog }
  return { file, history: { snapshots: draft.addedSnapshots, log: draft.addedLog, refs: file.refs } }
}

/** An empty table with whatever `fill` does to it. Its files join `files`. */
export async function filledDraft(
  empty: TableState,
  fill: NonNullable<NewTable['fill']>,
  files: StagedFiles,
  runtime: Runtime,
): Promise<TableDraft> {
  const operation = await fill(empty)
  files.include(operation.files)
  const timestampMs = Math.max(runtime.now(), empty.metadata.lastUpdatedMs)
  const start = TableDraft.of(empty, timestampMs)
  return start.apply(await operation.plan(start, { timestampMs, files }))
}
