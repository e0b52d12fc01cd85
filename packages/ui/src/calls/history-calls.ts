import { FirnlakeError, type Table } from '@firnlake/firnlake'
import { ignoring } from '@firnlake/model/errors'
import type { Calls } from './call.js'
import { pageOf } from './pages.js'
import { schemaChanges } from './schema-changes.js'

/** What happened to a table. */
export const historyCalls: Calls<'timeline' | 'commit' | 'commitAt' | 'schemaChanges'> = {
  async timeline({ table, offset, limit }, { timelines }) {
    const { rows, commits, laneCount } = await timelines.of(table)
    return {
      ...pageOf(rows, offset, (row) => row, limit),
      format: table.format,
      commits: commits.size,
      laneCount,
      refs: table.format === 'iceberg' ? await table.inspect.refs() : [],
    }
  },

  async commit({ table, commit: id }, { timelines }) {
    const { commits, lastErasure } = await timelines.of(table)
    const found = commits.get(id)
    if (!found)
      throw new FirnlakeError(
        'SNAPSHOT_NOT_FOUND',
        `${table.name} has no commit ${id}. It may have expired. Choose another in the timeline.`,
      )
    const { commit, entry, position } = found
    return {
      ...commit,
      position,
      lastErasure,
      isBeforeKept:
        commit.before !== null && commit.followsThinned
          ? commits.has(commit.before)
          : await hasKnownChanges(table, id),
      summary: { ...entry.parameters, ...entry.summary },
    }
  },

  async commitAt({ table, time }, { timelines }) {
    const commits = Array.from((await timelines.of(table)).commits.values(), ({ commit }) => commit)
    const moment = new Date(time)
    return (commits.find(({ timestamp }) => timestamp <= moment) ?? commits.at(-1))?.id ?? null
  },

  schemaChanges: async ({ table }, { timelines, signal }) =>
    schemaChanges(table, await timelines.of(table), signal),
}

/** A snapshot without a parent need not be the first: PyIceberg's expiry leaves such ones too. */
async function hasKnownChanges(table: Table, commit: string): Promise<boolean> {
  return (await table.diff({ commit, on: [] }).columns().catch(ignoring('SNAPSHOT_EXPIRED'))) !== undefined
}
