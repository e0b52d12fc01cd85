import { DELTA_WORKLOAD } from '../delta/workload.js'
import { landing, nothing, PERFORM } from '../workload/perform.js'
import { rowsOf, spell } from '../workload/tables.js'
import { STREAM_FORMATS } from './formats.js'

const CONSUMER = 'mirror'
const NEVER_MS = 2 ** 31 - 1
/** Longer than any call takes. */
const PATIENCE_MS = 120_000

const { append, history, maintainByDefault, tag, rollback, setCurrent } = PERFORM

/** Each kind of operation in the plot `stream`, as calls to the public API. `client` keeps what a process has open. */
export const STREAM_PERFORM = {
  ...{ append, history, maintainByDefault, tag, rollback, setCurrent },
  delete: PERFORM.delete,
  restore: DELTA_WORKLOAD.perform.restore,

  openWriter(table, { options }, client) {
    client.writer = table.writer(options)
    return true
  },
  closeWriter: (_table, _op, client) =>
    client.writer.close().then(() => {
      client.writer = undefined
      return null
    }),
  nextVersion: async (table) => Number((await table.txnVersion('loader')) ?? -1) + 1,
  write: (_table, { write: { rows, version } }, { writer }) =>
    writer
      .write(rows, { txn: version === undefined ? undefined : { appId: 'loader', version } })
      .then(landing),

  async read(table, { snapshotId, asOf, nearest, pauseMs }, client) {
    const selector = snapshotId ? STREAM_FORMATS[client.format].selector(snapshotId) : {}
    const rows = []
    try {
      for await (const row of table.scan(asOf ? { asOf: new Date(asOf), nearest } : selector).rows())
        if (rows.push(row) === 1 && pauseMs) await client.sleep(pauseMs)
    } catch (error) {
      throw rows.length > 0 ? Object.assign(new Error(error.message), { code: 'SCAN_BROKE_OFF' }) : error
    }
    return spell(rows)
  },

  /** `null` if there is nothing to read. */
  deliver: onFeed(async (table, _op, client) => {
    // An idle consumer would wait for ever, so it is asked only when it has something, and stopped if that has gone.
    const [standing] = await table.consumers()
    if (standing?.unreadCommits === 0 && !standing.isExpired) return null
    if (!client.feed) {
      const stop = new AbortController()
      client.feed = { stop, commits: table.consume(CONSUMER, { pollMs: NEVER_MS, signal: stop.signal }) }
    }
    const [{ feed }, answered] = [client, new AbortController()]
    const giveUp = () => answered.signal.aborted || feed.stop.abort()
    client.sleep(PATIENCE_MS, answered.signal).then(giveUp, giveUp)
    try {
      feed.commit = (await feed.commits.next()).value
    } catch (error) {
      if (!feed.stop.signal.aborted) throw error
      client.feed = undefined
      return null
    } finally {
      answered.abort()
    }
    const { snapshotId, version, previousTxnVersion } = feed.commit
    return { ref: String(snapshotId ?? version), isFirst: previousTxnVersion === null }
  }),
  apply: onFeed(async (_table, { byWriter, readsMirror }, client) => {
    client.mirror ??= await client.catalog.loadTable('db.y')
    if (byWriter) client.writer ??= client.mirror.writer()
    const sink = byWriter ? client.writer : client.mirror
    const { committed } = await sink.applyChanges(client.feed.commit, { on: ['key'] })
    return { isRepeat: !committed, rows: readsMirror ? await rowsOf(client.mirror) : undefined }
  }),
  ack: onFeed((_table, _op, { feed }) => feed.commit.ack().then(() => true)),
  /** What the error of a consumer that was left behind says to do. */
  async startAgain(table, _op, client) {
    await (await client.catalog.loadTable('db.y')).delete('true')
    await table.resetConsumer(CONSUMER)
    client.mustStartAgain = false
    return nothing()
  },
}

/** After an error, the consumer's loop is left and begun again. */
function onFeed(perform) {
  return (table, op, client) =>
    perform(table, op, client).catch((error) => {
      client.feed = undefined
      client.mustStartAgain ||= ['SNAPSHOT_EXPIRED', 'TXN_OUT_OF_ORDER'].includes(error.code)
      throw error
    })
}
