import Sqlite from 'better-sqlite3'

/** The SQLite driver that runs on this Node.js. Every connection is opened through it. */
export function sqliteDriver(): typeof Sqlite {
  return Sqlite
}
