import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { onTestFinished } from 'vitest'

/**
 * A loopback proxy in front of a test's PostgreSQL, which `url` leads through.
 * `breakAt(statement, how, after)` spoils the next request that holds `statement`, on a connection that has sent `after`:
 * - `request`: the server never gets it, and both sides are cut
 * - `answer`: the server gets it, and both sides are cut instead of the answer
 * - `late`: the client is cut, and the server gets it only once another connection has begun to wait
 * - `vanish`: the client is cut, and the server hears nothing more
 */
export async function startProxy(serverUrl) {
  const sockets = new Set()
  let fault = null
  let deliverLate = null
  const proxy = {
    faults: 0,
    isDown: false,
    breakAt(statement, how, after = 'UPDATE iceberg_tables', onFault = undefined) {
      fault = { statement, how, after, onFault }
    },
  }
  const listener = createServer({ noDelay: true }, (client) => {
    if (proxy.isDown) return client.destroy()
    const server = connect({ host: '127.0.0.1', port: new URL(serverUrl).port, noDelay: true })
    let [sent, spoilt] = ['', null]
    for (const socket of [client, server]) sockets.add(socket.on('error', () => {}))
    client.on('close', () => ['late', 'vanish'].includes(spoilt) || server.destroy())
    server.on('close', () => client.destroy())
    server.on('data', (bytes) => (spoilt ? spoilt === 'answer' && client.destroy() : client.write(bytes)))
    client.on('data', (bytes) => {
      const text = bytes.toString('latin1')
      sent += text
      if (deliverLate && text.includes('FOR UPDATE')) setTimeout(deliverLate, 100)
      if (!fault || !sent.includes(fault.after) || !text.includes(fault.statement)) return server.write(bytes)
      spoilt = fault.how
      fault.onFault?.()
      fault = null
      proxy.faults++
      if (spoilt === 'answer') return server.write(bytes)
      if (spoilt === 'late') {
        deliverLate = () => {
          deliverLate = null
          server.end(bytes)
        }
      }
      return client.destroy()
    })
  }).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  onTestFinished(() => {
    listener.close()
    for (const socket of sockets) socket.destroy()
  })
  return Object.assign(proxy, {
    url: Object.assign(new URL(serverUrl), { port: listener.address().port }).href,
  })
}
