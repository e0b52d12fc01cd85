import { type Ancestor, type TableHistory, walkAncestry } from '@firnlake/format/metadata/history'
import {
  MAIN_BRANCH,
  readSnapshot,
  readSnapshotRef,
  type Snapshot,
  type SnapshotLogEntry,
  type SnapshotRef,
} from '@firnlake/format/metadata/snapshot'
import { JsonReader, parseVerbatimJson } from '@firnlake/model/json'
import type { SqlDatabase, SqlTransaction } from '../database/database.js'
import { type IndexEntry, IS_INTACT, type RefRow } from './index-rows.js'

/** What a query answers when the index has stopped describing the version that was asked about. */
const OUTDATED = Symbol('outdated')

type LogRow = { position: bigint; snapshot_id: bigint; timestamp_ms: bigint }
type LinkRow = { snapshot_id: bigint; parent_id: bigint | null; timestamp_ms: bigint }

/**
 * One version's history, answered by the index. Later commits only add rows beyond the version's counts.
 * If the index has been rebuilt since, or a ref has moved, the answer comes from `fromFile` instead.
 */
export function indexedHistory(
  database: SqlDatabase,
  { version: { id, commitCount, snapshotCount, logCount }, mainJson, headJson, refs: refRows }: IndexEntry,
  fromFile: () => Promise<TableHistory>,
): TableHistory {
  async function ask<Answer>(
    query: (sql: SqlTransaction) => Promise<Answer | typeof OUTDATED>,
    fallback: (history: TableHistory) => Promise<Answer>,
  ): Promise<Answer> {
    const answer = await database.read(async (sql) => {
      const alive = await sql.all(`SELECT 1 FROM firnlake_index WHERE index_id = ? AND ${IS_INTACT}`, id)
      return alive.length > 0 ? query(sql) : OUTDATED
    })
    return answer === OUTDATED ? fallback(await fromFile()) : answer
  }

  const toRefs = (rows: readonly RefRow[]): Map<string, SnapshotRef> | typeof OUTDATED =>
    rows.some((row) => row.commit_count > commitCount) ? OUTDATED : readRefs(rows)
  let head: Snapshot | undefined

  return {
    snapshot: rememberingLast(async (snapshotId) => {
      if (headJson !== null) head ??= toSnapshot({ snapshot: headJson })
      if (head?.snapshotId === snapshotId) return head
      return ask(
        async (sql) => {
          if (!fitsSql(snapshotId)) return undefined
          const [row] = await sql.all<{ snapshot: string }>(
            'SELECT snapshot FROM firnlake_snapshots WHERE index_id = ? AND snapshot_id = ? AND position < ?',
            id,
            snapshotId,
            snapshotCount,
          )
          return row && toSnapshot(row)
        },
        (history) => history.snapshot(snapshotId),
      )
    }),

    ref: rememberingLast(async (name) => {
      if (name === MAIN_BRANCH) return mainJson === null ? undefined : readSnapshotRef(reader(mainJson))
      if (refRows) return readRefs(refRows.filter((row) => row.name === name)).get(name)
      return ask(
        async (sql) => {
          const refs = toRefs(
            await sql.all('SELECT * FROM firnlake_refs WHERE index_id = ? AND name = ?', id, name),
          )
          return refs === OUTDATED ? OUTDATED : refs.get(name)
        },
        (history) => history.ref(name),
      )
    }),

    logEntryAt: (timestampMs) =>
      ask(
        async (sql) => {
          // `+ 0` keeps the query planner on the index by time.
          const [found] = await sql.all<LogRow>(
            `SELECT * FROM firnlake_snapshot_log WHERE index_id = ? AND timestamp_ms <= ? AND position + 0 < ?
             ORDER BY timestamp_ms DESC, position DESC LIMIT 1`,
            id,
            Math.floor(timestampMs),
            logCount,
          )
          if (!found) return undefined
          const [next] = await sql.all<LogRow>(
            'SELECT * FROM firnlake_snapshot_log WHERE index_id = ? AND position = ? AND position < ?',
            id,
            found.position + 1n,
            logCount,
          )
          return { entry: toLogEntry(found), next: next && toLogEntry(next) }
        },
        (history) => history.logEntryAt(timestampMs),
      ),

    ancestry: (snapshotId) =>
      ask<Ancestor[]>(
        async (sql) => {
          const rows = await sql.all<LinkRow>(
            'SELECT snapshot_id, parent_id, timestamp_ms FROM firnlake_snapshots WHERE index_id = ? AND position < ?',
            id,
            snapshotCount,
          )
          const links = rows.map((row) => ({ ...toLogEntry(row), parentId: row.parent_id ?? undefined }))
          return walkAncestry(snapshotId, new Map(links.map((link) => [link.snapshotId, link])))
        },
        (history) => history.ancestry(snapshotId),
      ),

    descendsFrom: (snapshotId, ancestorId) =>
      ask(
        async (sql) => {
          if (!fitsSql(snapshotId) || !fitsSql(ancestorId)) return false
          // UNION ends the walk if damaged metadata holds a cycle, and LIMIT once the ancestor is found.
          const found = await sql.all(
            `WITH RECURSIVE line AS (
               SELECT snapshot_id, parent_id FROM firnlake_snapshots WHERE index_id = ? AND snapshot_id = ? AND position + 0 < ?
               UNION SELECT s.snapshot_id, s.parent_id FROM line
                 JOIN firnlake_snapshots s ON s.index_id = ? AND s.snapshot_id = line.parent_id AND s.position + 0 < ?
             ) SELECT 1 FROM line WHERE snapshot_id = ? LIMIT 1`,
            id,
            snapshotId,
            snapshotCount,
            id,
            snapshotCount,
            ancestorId,
          )
          return found.length > 0
        },
        (history) => history.descendsFrom(snapshotId, ancestorId),
      ),

    snapshots: () =>
      ask<readonly Snapshot[]>(
        async (sql) => {
          const rows = await sql.all<{ snapshot: string }>(
            'SELECT snapshot FROM firnlake_snapshots WHERE index_id = ? AND position < ? ORDER BY position',
            id,
            snapshotCount,
          )
          return rows.map(toSnapshot)
        },
        (history) => history.snapshots(),
      ),

    log: () =>
      ask<readonly SnapshotLogEntry[]>(
        async (sql) => {
          const rows = await sql.all<LogRow>(
            'SELECT * FROM firnlake_snapshot_log WHERE index_id = ? AND position < ? ORDER BY position',
            id,
            logCount,
          )
          return rows.map(toLogEntry)
        },
        (history) => history.log(),
      ),

    refs: async () =>
      refRows
        ? readRefs(refRows)
        : ask<ReadonlyMap<string, SnapshotRef>>(
            async (sql) =>
              toRefs(await sql.all('SELECT * FROM firnlake_refs WHERE index_id = ? ORDER BY name', id)),
            (history) => history.refs(),
          ),
  }
}

/** A table with an id too large for SQL is never indexed. */
function fitsSql(snapshotId: bigint): boolean {
  return BigInt.asIntN(64, snapshotId) === snapshotId
}

/** A commit asks for its branch several times, and a version never changes. */
function rememberingLast<Key, Answer>(find: (key: Key) => Promise<Answer>): (key: Key) => Promise<Answer> {
  let last: { readonly key: Key; readonly answer: Answer } | undefined
  return async (key) => {
    if (!last || last.key !== key) {
      const answer = await find(key)
      last = { key, answer }
      return answer
    }
    return last.answer
  }
}

function reader(text: string): JsonReader {
  return new JsonReader(parseVerbatimJson(text), 'index')
}

function readRefs(rows: readonly RefRow[]): Map<string, SnapshotRef> {
  return new Map(
    rows.flatMap(({ name, ref }) => (ref === null ? [] : [[name, readSnapshotRef(reader(ref))]])),
  )
}

function toSnapshot(row: { snapshot: string }): Snapshot {
  return readSnapshot(reader(row.snapshot))
}

function toLogEntry(row: Omit<LogRow, 'position'>): SnapshotLogEntry {
  return { snapshotId: row.snapshot_id, timestampMs: Number(row.timestamp_ms) }
}
