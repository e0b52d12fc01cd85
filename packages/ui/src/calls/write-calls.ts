import type { Table } from '@firnlake/firnlake'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import type { Write } from '../protocol/requests.js'
import { stampOf } from '../timeline/timelines.js'
import { type Calls, type Context, versionOf } from './call.js'
import { changedRow, namesSince } from './diff-calls.js'
import { columnsOf, PAGE_SIZE } from './pages.js'

/** Rollback, revert and tag. Each is previewed, and then applied only to the table that the preview saw. */
export const writeCalls: Calls<'preview' | 'apply'> = {
  async preview({ table, write }, context) {
    requireWritable(context)
    // Taken first: if the table moves during the preview, the stamp is the older one, and `apply` refuses it.
    const stamp = await stampOf(table)
    const { version, currentSnapshotId } = await table.describe()
    const current = (version ?? currentSnapshotId)?.toString() ?? null
    if (write.kind !== 'revert') return { stamp, current }

    const options = { on: await keyOf(table, write), dryRun: true, signal: context.signal }
    const { insertedRows, updatedRows, deletedRows, conflicts, conflictCount, conflictingCommits } =
      await table.revert(versionOf(table, write.commit), options)
    const columns = await columnsOf(table)
    const items = conflicts.map((each) => changedRow(columns, each))
    const page = { columns, items, offset: 0, limit: PAGE_SIZE, hasMore: false, total: conflictCount }
    return {
      stamp,
      current,
      revert: {
        insertedRows,
        updatedRows,
        deletedRows,
        conflicts: page,
        conflictingCommits: conflictingCommits.slice(0, 20).map(String),
      },
    }
  },

  async apply({ table, write, stamp }, context) {
    requireWritable(context)
    const moved = new FirnlakeError(
      'COMMIT_CONFLICT',
      `${table.name} has changed since the preview, so nothing was done.`,
    )
    const ifUnmoved = async (draft: Table): Promise<{ committed: boolean }> => {
      if ((await stampOf(draft)) !== stamp) throw moved
      // A transaction that has planned a scan of all rows fails if another commit changes any before it lands.
      await draft.scan().plan()
      return { committed: (await perform(draft, write)).committed }
    }
    return table
      .transaction(ifUnmoved, { isolation: 'serializable', retry: false })
      .catch((error) => Promise.reject(hasCode(error, 'COMMIT_CONFLICT') ? moved : error))
  },
}

async function perform(table: Table, write: Write): Promise<{ committed: boolean }> {
  switch (write.kind) {
    case 'rollback':
      return table.restore(versionOf(table, write.commit))
    case 'revert':
      return table.revert(versionOf(table, write.commit), {
        on: await keyOf(table, write),
        message: write.message,
      })
    case 'tag':
      return table.createTag(write.name ?? '', { snapshotId: write.commit })
  }
}

async function keyOf(table: Table, { commit, on }: Extract<Write, { kind: 'revert' }>): Promise<string[]> {
  const names = await namesSince(table, commit)
  return on.map((name) => names.get(name) ?? name)
}

function requireWritable({ canWrite }: Context): void {
  if (!canWrite)
    throw new FirnlakeError(
      'READ_ONLY',
      'This view only reads. To make changes, start firnlake ui with --write.',
    )
}
