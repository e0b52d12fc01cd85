// Queries PostgreSQL synchronously, for tests that were written against SQLite. A worker does the waiting.
import { isMainThread, MessageChannel, receiveMessageOnPort, Worker, workerData } from 'node:worker_threads'
import pg from 'pg'

/** `query(text, values)` gives the rows, and takes `?` for each value. */
export function blockingClient(url) {
  const [{ port1, port2 }, isDone] = [new MessageChannel(), new Int32Array(new SharedArrayBuffer(4))]
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { blockingUrl: url, port: port2, isDone },
    transferList: [port2],
  })
  return {
    query(text, values = []) {
      let count = 0
      isDone[0] = 0
      port1.postMessage({ text: text.replaceAll('?', () => `$${++count}`), values })
      // The notice of the last answer can come late, and wake this wait before its own answer is there.
      while (Atomics.load(isDone, 0) === 0)
        if (Atomics.wait(isDone, 0, 0, 60_000) === 'timed-out') throw new Error(`No answer to ${text}`)
      const { rows, error } = receiveMessageOnPort(port1).message
      if (error) throw error
      return rows
    },
    close: () => worker.terminate(),
  }
}

if (!isMainThread && workerData?.blockingUrl) {
  const { blockingUrl, port, isDone } = workerData
  pg.types.setTypeParser(pg.types.builtins.INT8, Number)
  const client = new pg.Client({ connectionString: blockingUrl })
  await client.connect()
  port.on('message', async (query) => {
    const answer = await client.query(query).then(
      ({ rows }) => ({ rows }),
      (error) => ({ error }),
    )
    port.postMessage(answer)
    Atomics.store(isDone, 0, 1)
    Atomics.notify(isDone, 0)
  })
}
