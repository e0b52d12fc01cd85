import { replacedUnderWrite } from '@firnlake/model/errors'
import { type ContentFile, renumbering } from '@firnlake/model/files/content-file'
import type { Field } from '@firnlake/model/schema/types'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import { requireUnfenced } from '@firnlake/model/storage/vacuum-fence'
import { addOf, type DeltaFile, removeOf } from '../files/data-files.js'
import { describeVector } from '../files/deletion-vectors.js'
import { withWideBounds } from '../files/write-stats.js'
import type { DeltaLog } from '../log/delta-log.js'
import { erasureId } from '../log/erasure-id.js'
import type { DeltaState } from '../log/state.js'
import { type Actions, type Add, actionsOf, type FileActions } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { type DefiningActions, definitionOf } from '../table/definition.js'
import { losesColumn, sharesNoColumn } from '../table/lost-columns.js'
import { isSameMetadata } from '../table/redefine.js'
import { type Check, hasAllColumns, incompatibility } from './conflicts.js'
import { conflict, type DeltaOperation, operationOf, REPLACE_TABLE } from './operation.js'
import { fenceIn } from './retention.js'

/** What a write does to a table's files. */
interface FileEdits {
  /** New data files, and new deletion vectors for any data file. */
  readonly added: readonly ContentFile[]
  /** The paths of the data files that go. */
  readonly removed: readonly string[]
  /** False if the new files hold just the rows that the removed ones did. */
  readonly dataChange: boolean
  /** If the write added columns, the fields whose ids its metrics use. The new schema may number them otherwise. */
  readonly writtenWith?: readonly Field[]
  /** Finds a file that is in the table. */
  find(path: string): DeltaFile
}

/** The actions for some edits. A file gets a new deletion vector by being removed and then added with it. */
export function fileActions(place: LogPlace, table: DefiningActions, edits: FileEdits): FileActions {
  const { added, removed, dataChange, find, writtenWith } = edits
  const definition = definitionOf(place, table)
  const renumbered = writtenWith
    ? renumbering(writtenWith, definition.schema.fields)
    : (file: ContentFile) => file
  const nowMs = place.runtime.now()
  const adds = new Map<string, { add: Add; file: ContentFile }>()
  for (const file of added.filter(({ content }) => content === 'data'))
    adds.set(file.path, { add: addOf(place, definition, renumbered(file), dataChange), file })
  const removes = removed.map((path) => removeOf(find(path).add, dataChange, nowMs))
  for (const vector of added.filter(({ content }) => content !== 'data')) {
    const path = vector.referencedDataFile!
    const { add, file } = adds.get(path) ?? find(path)
    if (!adds.has(path)) removes.push(removeOf(add, dataChange, nowMs))
    const stats = withWideBounds(add, file.recordCount)
    adds.set(path, { add: { ...add, dataChange, stats, deletionVector: describeVector(vector) }, file })
  }
  return { adds: Array.from(adds.values(), ({ add }) => add), removes }
}

/**
 * An operation whose actions were worked out from the version `read`. They can follow any later version that passes the
 * checks and can still read their files, so a lost race costs only a new log entry.
 */
export function fixedActions(
  log: DeltaLog,
  read: DeltaState,
  actions: Actions,
  {
    checks,
    files,
    onlyAddsColumns,
  }: { checks: readonly Check[]; files: StagedFiles; onlyAddsColumns: boolean },
): DeltaOperation {
  const { protocol = read.protocol, metadata = read.metadata } = actions
  const written = definitionOf(log, { protocol, metadata })
  const filesOnly = actionsOf({ ...actions, protocol: undefined, metadata: undefined })
  const redefines = actions.protocol !== undefined || actions.metadata !== undefined
  return {
    files,
    async plan(latest) {
      for (const check of checks) await check(latest)
      // Rows that were read before an erasure, even from an earlier version, may be among those that it took.
      if (erasureId(latest) !== erasureId(read) && actions.info?.isBlindAppend !== true)
        throw conflict(log, latest.version, 'it erased rows')
      await requireUnfenced(log.name, files, { atStart: fenceIn(read), now: fenceIn(latest) })
      const isAsRead = isSameMetadata(read.metadata, latest.metadata)
      if (isAsRead && (!redefines || JSON.stringify(read.protocol) === JSON.stringify(latest.protocol)))
        return actions
      const now = definitionOf(log, latest)
      // Under column mapping the files would pass for those of dropped columns, and their rows read as nulls.
      if (
        now.mappingMode !== 'none' &&
        !hasAllColumns(definitionOf(log, read), now) &&
        (await wasReplaced(log, read, latest))
      )
        throw replacedUnderWrite(log.name)
      const problem =
        incompatibility(written, now) ??
        (redefines &&
          !(onlyAddsColumns && hasAllColumns(written, now)) &&
          "it changed the table's definition")
      if (problem) throw conflict(log, latest.version, problem)
      return redefines ? filesOnly : actions
    },
  }
}

/** A restore that only takes a new column away is no replacement: a write goes past it as past a dropped column. */
async function wasReplaced(log: DeltaLog, read: DeltaState, latest: DeltaState): Promise<boolean> {
  const [before, now] = [definitionOf(log, read), definitionOf(log, latest)]
  const isOtherTable = losesColumn(before, now) || sharesNoColumn(before, now)
  for (let version = latest.version; version > read.version; version--) {
    const commit = await log.commit(version)
    if (!commit?.metadata) continue
    if (operationOf(commit)?.includes(REPLACE_TABLE) || (isOtherTable && commit.removes.length > 0))
      return true
  }
  return false
}
