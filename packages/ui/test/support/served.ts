import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { onTestFinished } from 'vitest'
import { serveUi } from '../../src/serve-ui.js'

/** Serves a catalog until the test ends. `call` gives a call's answer, or rejects with its status and failure. */
export async function served({ catalog, canWrite = true } = {}) {
  catalog ??= (await openTestCatalog()).catalog
  const { url, close } = await serveUi(catalog, { title: 'test', port: 0, canWrite })
  onTestFinished(close)
  const [origin, token] = url.split('/#token=')
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
  const post = (name, body, signal) =>
    fetch(`${origin}/api/${name}`, { method: 'POST', headers, body: JSON.stringify(body), signal })
  async function call(name, body = {}, signal = undefined) {
    const response = await post(name, body, signal)
    const answer = await response.json()
    return response.ok ? answer : Promise.reject({ status: response.status, ...answer })
  }
  return { catalog, origin, token, headers, post, call }
}

/** A commit as the page names it. */
export const idOf = ({ version, snapshotId }) => String(version ?? snapshotId)
