import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { serveCatalog } from 'firnlake'
import { afterAll, expect, inject } from 'vitest'
import { longsAsText, revive } from '../../test/support/peer.js'
import { sharedWarehouse } from '../../test/support/warehouse.js'

/** A session in the Spark that all the files share. Its calls run one after another. */
export function sparkSession() {
  const socket = connect(inject('sparkSocket'))
  const answers = createInterface({ input: socket })[Symbol.asyncIterator]()

  /**
   * Runs the body of a Python function, as `runPeer` describes, with these names too:
   * - `spark`: the session, and `jvm`: the root of Java's packages
   * - `query(text)`: the rows of a statement
   */
  async function python(code, args = {}) {
    socket.write(`${JSON.stringify({ code, args: longsAsText(args) })}\n`)
    const { done, value } = await answers.next()
    if (done) throw new Error('Spark has ended')
    const { result, error } = JSON.parse(value, revive)
    if (error) throw new Error(`Spark: ${error}\n\nin: ${code === STATEMENTS ? args.join(';\n') : code}`)
    return result
  }

  return {
    python,
    /** Runs statements, and resolves to the rows of the last. */
    sql: (...statements) => python(STATEMENTS, statements),
    set: (settings) => python('for key, value in args.items(): spark.conf.set(key, value)', settings),
    close: () => socket.destroy(),
  }
}

const STATEMENTS = 'for text in args[:-1]: spark.sql(text)\nreturn query(args[-1])'

/** The settings that make a served catalog Spark's catalog `lake`. */
export const lakeAt = (url) => ({
  'spark.sql.catalog.lake': 'org.apache.iceberg.spark.SparkCatalog',
  'spark.sql.catalog.lake.type': 'rest',
  'spark.sql.catalog.lake.uri': url,
  'spark.sql.catalog.lake.cache-enabled': 'false',
})

/** A warehouse for one file, with the namespace `db`, which Spark reaches through our server as `lake`. */
export async function sparkWarehouse() {
  const { folder, open } = sharedWarehouse()
  const faults = []
  const catalog = await open({ durable: false })
  await catalog.createNamespace('db')
  const server = await serveCatalog(catalog, { port: 0, onError: (error) => faults.push(error) })
  const spark = sparkSession()
  afterAll(async () => {
    spark.close()
    await server.close()
    expect(faults).toEqual([])
  })
  await spark.set(lakeAt(server.url))
  return { folder, open, catalog, server, spark }
}

/** What Spark's SQL calls a Delta table. */
export const deltaName = async (table) => `delta.\`${(await table.describe()).location}\``
