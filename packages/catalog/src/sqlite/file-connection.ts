import { BroadcastChannel } from 'node:worker_threads'
import { bestEffort } from '@firnlake/model/errors'
import type Sqlite from 'better-sqlite3'
import { Connection, ConnectionLost } from './connection.js'
import { sqliteDriver } from './driver.js'
import { holdsDeletedShm, identityOf, WalGuard } from './wal-guard.js'

// SQLite takes lost locks again only once every connection of the process to that file has closed. So each
// thread knows its own connections, and asks the other threads to close theirs.
const connections = new Set<FileConnection>()
let otherThreads: BroadcastChannel | undefined

/** A connection to the catalog file itself. */
export class FileConnection extends Connection {
  readonly #path: string
  readonly #identity: string | undefined
  /**
   * The last connection to close copies its log into the database and deletes whatever has the log's name. After
   * lost locks that would destroy other processes' commits. A read-only connection does neither, so this one closes last.
   */
  #readOnlyTwin: Sqlite.Database | undefined
  #guard: WalGuard | undefined
  #synchronous: string | undefined

  static open(path: string, { create }: { readonly create: boolean }): FileConnection {
    closeBroken(path)
    const connection = new FileConnection(path, create)
    try {
      connection.guardLog()
      return connection
    } catch (error) {
      connection.close()
      if (!(error instanceof ConnectionLost) && !holdsDeletedShm(path)) throw error
      otherThreads?.postMessage(path)
      throw new ConnectionLost()
    }
  }

  private constructor(path: string, create: boolean) {
    super(new (sqliteDriver())(path, { timeout: 0, fileMustExist: !create }))
    this.#path = path
    this.#identity = identityOf(path)
    connections.add(this)
    if (otherThreads) return
    otherThreads = new BroadcastChannel('firnlake: lost catalog locks').unref()
    otherThreads.onmessage = (event) => closeBroken((event as { data: string }).data)
    // The driver closes what is left open at exit, in no order.
    process.once('exit', () => closeBroken())
  }

  get path(): string {
    return this.#path
  }

  /** Starts guarding the write-ahead log, if the file has come to use one. Without one, no lock outlasts a transaction. */
  guardLog(): void {
    if (this.#guard) return
    this.statement('PRAGMA schema_version').get()
    if (this.statement('PRAGMA journal_mode').pluck().get() !== 'wal') return
    this.#readOnlyTwin ??= new (sqliteDriver())(this.#path, { timeout: 0, readonly: true })
    this.#readOnlyTwin.pragma('schema_version')
    this.#guard = WalGuard.start(this.#path)
    if (this.#guard) return
    this.close()
    throw new ConnectionLost()
  }

  isIntact(): boolean {
    return (
      this.database.open && identityOf(this.#path) === this.#identity && this.#guard?.isIntact() !== false
    )
  }

  /** Sets whether the next commits wait for the disk. */
  chooseFlushing(flush: boolean): void {
    // Without the log, as in a catalog that another engine made, an unflushed write could corrupt the file.
    const level = flush || !this.#guard ? 'FULL' : 'NORMAL'
    if (level === this.#synchronous) return
    // On macOS only `fullfsync` reaches the disk. Setting it has every statement compiled again, so once is all.
    if (!this.#synchronous) this.database.exec('PRAGMA fullfsync = ON')
    this.database.exec(`PRAGMA synchronous = ${level}`)
    this.#synchronous = level
  }

  close(): void {
    if (!connections.delete(this)) return
    if (this.#guard && this.isIntact()) this.#readOnlyTwin?.close()
    else this.#rescueDeletedLog()
    this.database.close()
    this.#readOnlyTwin?.close()
    this.#guard?.close()
  }

  /** With our locks held, it was not SQLite that deleted the log, and its commits are only in our open file. */
  #rescueDeletedLog(): void {
    if (!this.#guard?.provesLocks || identityOf(`${this.#path}-wal`)) return
    // If this fails, nothing else can be done for those commits, and the connection must still close.
    bestEffort(() => {
      if (this.inTransaction) this.database.exec('ROLLBACK')
      this.database.exec('PRAGMA wal_checkpoint(TRUNCATE)')
    })
  }
}

function closeBroken(path?: string): void {
  for (const connection of connections)
    if ((path ?? connection.path) === connection.path && !connection.isIntact()) connection.close()
}
