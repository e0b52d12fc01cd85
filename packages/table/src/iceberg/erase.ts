import { requireKnownVersion } from '@firnlake/format/metadata/history'
import { schemasByRecency } from '@firnlake/format/metadata/table-metadata'
import { hasCode, show } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { consumerNames } from '@firnlake/planner/consumers/consumer-records'
import type { EraseOptions, Eraser } from '../adapter/eraser.js'
import { DeletionScope } from '../clean-up/deletion-scope.js'
import { ErasureCondition } from '../erase/condition.js'
import { WRITE_IN_PROGRESS } from '../erase/stray-rows.js'
import { originHashIn } from '../write/linked-files.js'
import { deleteLeftovers, settledLineage } from './erase-leftovers.js'
import { type ErasedSnapshots, eraseFromSnapshots } from './erase-snapshots.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { unknownCommitsError } from './metadata-lineage.js'
import { foldersOf } from './purge.js'

const MAX_STARTS = 10

/**
 * Erases rows from an Iceberg table. One commit swaps in every snapshot without them, and then the old files are deleted.
 * A run that is cut off before the commit has changed nothing, and the next run finishes one that is cut off after it.
 */
export async function eraseFromHistory(
  table: IcebergAdapter,
  where: Filter,
  options: EraseOptions,
): ReturnType<Eraser> {
  const catalog = table.catalog('erase')
  const erased = await commitErasure(table, where, options)
  const { hasOutsideFiles, isWriting, ...leftovers } = await deleteLeftovers(table, erased, options)
  const isScrubbed = options.dryRun || ((await catalog.scrub?.()) ?? true)

  const [latest, { condition }] = [await table.load(), erased]
  const names = [
    ...Object.entries(latest.metadata.properties).flat(),
    ...(await latest.history.refs()).keys(),
  ]
  const consumers = consumerNames(latest)
  const notes = [
    ...condition.unreached,
    isWriting && WRITE_IN_PROGRESS,
    hasOutsideFiles &&
      leftovers.keptFiles.length === 0 &&
      "An earlier erasure replaced files outside the table's folders, which it does not delete. Delete the files that were added from there.",
    [...erased.obsolete].some(originHashIn) &&
      'Some of the rows came from files that addFiles or convert linked or copied. The originals still have them.',
    consumers.length > 0 &&
      `The consumers ${consumers.map((name) => show(name)).join(', ')} are not told. Erase the rows wherever they have put them.`,
    names.some((text) => condition.mentions(text)) &&
      'A table property, or the name of a branch or tag, has a value of the condition. Remove it, and erase again.',
    !isScrubbed &&
      "Another connection kept the catalog's file and log from being wiped, and they may hold old commit messages and summaries. Close it, and erase again.",
    catalog.id === undefined
      ? "The REST server's own database, and the old metadata files that it keeps, may hold commit messages and summaries."
      : !catalog.scrub &&
        'PostgreSQL keeps old commit messages and summaries in its write-ahead log, and in dead rows until a VACUUM FULL of firnlake_snapshots.',
  ]
  return { ...erased.report, ...leftovers, unreached: notes.filter((note) => typeof note === 'string') }
}

/** Starts again after a commit that outdates the work so far, such as a change of columns or an expiry. */
async function commitErasure(
  table: IcebergAdapter,
  where: Filter,
  options: EraseOptions,
): Promise<ErasedSnapshots> {
  const first = await table.load()
  requireKnownVersion(first)
  // Rewriting is no use where the old files could not be deleted.
  await DeletionScope.requireDeletable(table.catalog('erase'), foldersOf(first))
  for (let starts = 1; ; starts++) {
    const lineage = await settledLineage(table)
    if (lineage.doubtful.length > 0) throw unknownCommitsError(table.name, lineage, 'may have')
    const { metadata, location } = lineage.latest
    const condition = new ErasureCondition(where, schemasByRecency(metadata))
    try {
      return await eraseFromSnapshots(table, lineage, condition, options)
    } catch (error) {
      const mayBeOutdated = hasCode(error, 'COMMIT_CONFLICT', 'FILE_NOT_FOUND') && starts < MAX_STARTS
      if (!mayBeOutdated || (await table.load()).metadataLocation === location) throw error
    }
  }
}
