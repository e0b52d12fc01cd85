import { show } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { columnsById } from '@firnlake/model/schema/columns'
import { typeName } from '@firnlake/model/schema/types'
import { describeFiles } from '../files/data-files.js'
import { filePathKey } from '../files/paths.js'
import type { Commit } from '../log/commit-file.js'
import type { DeltaLog } from '../log/delta-log.js'
import type { DeltaState } from '../log/state.js'
import { actionsOf, type FileAction } from '../protocol/actions.js'
import { type Definition, definitionOf } from '../table/definition.js'
import { isSameMetadata } from '../table/redefine.js'
import { fileDifference } from './file-difference.js'
import { conflict } from './operation.js'

/** What an operation read of a version, and so what later commits must have left alone. */
export interface ReadSet {
  /** Files that must still be there, with no further rows deleted. */
  readonly files: readonly FileAction[]
  /** Whether the operation would have had to read a new file. Absent under snapshot isolation. */
  readonly isRelevant?: (file: ContentFile, partitioning: Partitioning) => boolean
  /** True if a blind append, which read nothing, may count as having come after the operation. */
  readonly toleratesBlindAppends?: boolean
}

/** Raises `COMMIT_CONFLICT` if the commits up to `latest` have changed something that an operation read. */
export type Check = (latest: DeltaState) => Promise<void>

/** Checks that no commit after `read` conflicts with the read set. Repeated calls look only at new commits. */
export function undisturbed(
  log: DeltaLog,
  read: DeltaState,
  { files, isRelevant, toleratesBlindAppends }: ReadSet,
): Check {
  const definition = definitionOf(log, read)
  let checkedVersion = read.version
  let paths: Set<string> | undefined
  return async (latest) => {
    if (latest.version < checkedVersion || latest.metadata.id !== read.metadata.id)
      throw conflict(log, latest.version, 'it replaced the table')
    for (; checkedVersion < latest.version && (files.length > 0 || isRelevant); checkedVersion++) {
      const commit = await log.commit(checkedVersion + 1)
      // Where the commits are gone, what counts is how the latest version differs from the one that was read.
      const winner = commit ?? netCommit(read, latest)
      const { version } = winner
      paths ??= new Set(files.map(({ path }) => filePathKey(path)))
      const gone = winner.removes.find(({ path }) => paths!.has(filePathKey(path)))
      if (gone)
        throw conflict(log, version, `version ${version} removed, rewrote or deleted rows of ${gone.path}`)
      checkedVersion = version - 1
      if (!isRelevant || (toleratesBlindAppends && winner.info?.isBlindAppend === true)) continue
      const rows = winner.adds.filter(({ dataChange }) => dataChange)
      const misfit =
        winner.metadata &&
        rows.length > 0 &&
        incompatibility(definition, definitionOf(log, { ...latest, metadata: winner.metadata }))
      if (misfit) throw conflict(log, version, misfit)
      const added = (await describeFiles(log, definition, rows)).find(({ file }) =>
        isRelevant(file, definition.partitioning),
      )
      const problem = added && `added ${added.add.path}, which may hold rows that it should have seen`
      if (problem) throw conflict(log, version, `version ${version} ${problem}`)
    }
  }
}

/** One commit that would lead from a version to a later one. Rows that were only moved count as new. */
function netCommit(from: DeltaState, to: DeltaState): Commit {
  const metadata = isSameMetadata(from.metadata, to.metadata) ? undefined : to.metadata
  return { ...actionsOf({ ...fileDifference(from, to, true, 0), metadata }), version: to.version }
}

/** The check that an application's version is still as it was read. */
export function sameTxnVersion(log: DeltaLog, read: DeltaState, appId: string): Check {
  return async ({ txns, version }) => {
    if (txns.get(appId)?.version !== read.txns.get(appId)?.version)
      throw conflict(log, version, `it changed the version of the application ${show(appId)}`)
  }
}

/** Why files that were written for one definition cannot join a table that now has another, if they cannot. */
export function incompatibility(written: Definition, latest: Definition): string | undefined {
  if (written === latest) return undefined
  if (written.partitionKeys.join('\n') !== latest.partitionKeys.join('\n'))
    return 'it changed the partition columns'
  if (written.mappingMode !== latest.mappingMode && latest.mappingMode !== 'name')
    return 'it changed the column mapping'
  const [before, after] = [storedColumns(written), storedColumns(latest)]
  for (const [path, now] of after) {
    const was = before.get(path)
    const isNewPart = !was && now.parent !== '' && !before.has(now.parent)
    if (was ? was.type !== now.type || (now.required && !was.required) : now.required && !isNewPart)
      return `it changed the column ${show(now.name)}`
  }
  // Without mapping, a dropped column's values would come back with the next column of that name.
  const dropped = latest.mappingMode === 'none' && [...before].find(([path]) => !after.has(path))
  return dropped ? `it dropped the column ${show(dropped[1].name)}` : undefined
}

/** Whether the table has, by now, every column that some files were written with. */
export function hasAllColumns(written: Definition, latest: Definition): boolean {
  const present = storedColumns(latest)
  return [...storedColumns(written).keys()].every((path) => present.has(path))
}

interface StoredField {
  readonly name: string
  readonly parent: string
  readonly type: string
  readonly required: boolean
}

function storedColumns({ schema, facts }: Definition): Map<string, StoredField> {
  return new Map(
    Array.from(columnsById(schema).values(), ({ field: { id, type, required }, path, name }) => {
      const names = path.map((step) => facts.get(step.id)!.physicalName)
      const { narrowType, textType } = facts.get(id)!
      const spelled = narrowType ?? textType ?? (type.kind === 'decimal' ? typeName(type) : type.kind)
      return [names.join('\n'), { name, parent: names.slice(0, -1).join('\n'), type: spelled, required }]
    }),
  )
}
