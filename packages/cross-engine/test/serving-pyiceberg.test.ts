import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { filesIn, range, readIds, readRows, sharedWarehouse } from './support/warehouse.js'

const cli = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url))
const { folder, open } = sharedWarehouse()
const token = 'open-sesame'

/** Runs `firnlake serve`. `stop` signals it, and gives its exit status and all that it printed. */
async function serve(flags, env = {}) {
  const child = spawn(process.execPath, [cli, '--catalog', folder, 'serve', '--port', '0', ...flags], {
    env: { ...process.env, ...env },
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk))
  const closed = once(child, 'close')
  await Promise.race([once(child.stdout, 'data'), closed])
  async function stop(signal) {
    child.kill(signal)
    return { status: (await closed)[0], output }
  }
  return { url: /http:[^,]+/.exec(output)?.[0] ?? expect.fail(output), stop }
}

test("PyIceberg's REST client works through the server, beside a library user on the same file", async () => {
  const catalog = await open({ durable: false })
  const ours = await catalog.createTable('db.ours', { schema: { id: 'int' }, data: [{ id: 0 }] })
  const { url, stop } = await serve([], { FIRNLAKE_SERVE_TOKEN: token })
  let isRunning = true
  const appended = []
  const appending = (async () => {
    for (let id = 100; isRunning; id++) {
      await ours.append([{ id }])
      appended.push(id)
      await setTimeout(400)
    }
  })()

  const seen = await pyiceberg(
    folder,
    `
    from pyiceberg.catalog.rest import RestCatalog
    from pyiceberg.exceptions import CommitFailedException
    from pyiceberg.types import LongType, StringType
    rest = RestCatalog("rest", uri=args["url"], token=args["token"])
    schema = pa.schema([("id", pa.int32()), ("part", pa.string())])
    rest.create_namespace(("py", "a b"), {"owner": "me"})

    table = rest.create_table(("py", "a b", "made"), schema)
    first = append(table, [{"id": 1, "part": "a"}])
    with table.update_schema() as change:
        change.update_column("id", LongType()).add_column("note", StringType())
    with table.update_spec() as change:
        change.add_identity("part")
    append(table, [{"id": 2, "part": "b", "note": "new"}])
    table.manage_snapshots().create_tag(int(first), "first").commit()
    stale = rest.load_table(("py", "a b", "made"))
    append(table, [{"id": 3, "part": "b"}])
    # The server refuses the first try, and PyIceberg tries again.
    append(stale, [{"id": 4}])

    with rest.create_table_transaction("db.staged", schema, properties={"format-version": "1"}) as staged:
        staged.append(pa.Table.from_pylist([{"id": 7, "part": "s"}], schema=schema))
        was_visible = rest.table_exists("db.staged")
    rest.load_table("db.staged").transaction().upgrade_table_version(2).commit_transaction()
    rest.rename_table("db.staged", "db.renamed")
    append(rest.create_table("db.doomed", schema), [{"id": 1}])
    rest.purge_table("db.doomed")

    for id in range(1, 4):
        while True:
            try:
                append(rest.load_table("db.ours"), [{"id": id}])
                break
            except CommitFailedException:
                pass
    return {
        "wasVisible": was_visible,
        "wrongToken": attempt(lambda: RestCatalog("rest", uri=args["url"], token="wrong")),
        "namespaces": rest.list_namespaces("py"),
        "tables": rest.list_tables("db"),
        "views": rest.list_views("db"),
        "past": ids(table.scan(snapshot_id=int(first))),
        "ours": ids(rest.load_table("db.ours").scan(row_filter="id <= 100")),
    }`,
    { url, token },
  ).finally(() => {
    isRunning = false
    return appending
  })

  expect(seen).toEqual({
    wasVisible: false,
    wrongToken: { error: expect.stringContaining('token is wrong') },
    namespaces: [['py', 'a b']],
    tables: [
      ['db', 'ours'],
      ['db', 'renamed'],
    ],
    views: [],
    past: [1],
    ours: [0, 1, 2, 3, 100],
  })
  const made = await catalog.loadTable('py.a b.made')
  expect(await readRows(made, { where: 'id < 3', select: ['part', 'note'] })).toEqual(
    expect.arrayContaining([
      { part: 'a', note: null },
      { part: 'b', note: 'new' },
    ]),
  )
  expect([await made.scan().count(), await made.scan({ ref: 'first' }).count()]).toEqual([4, 1])
  expect(await readRows(await catalog.loadTable('db.renamed'))).toEqual([{ id: 7, part: 's' }])
  expect(await readIds(ours)).toEqual([...range(0, 4), ...appended])
  expect(filesIn(folder).filter((path) => path.includes('doomed'))).toEqual([])
  expect(await stop('SIGTERM')).toEqual({ status: 0, output: expect.not.stringContaining(token) })
})

test('serve takes its token from a file, can be read-only, and stops at Ctrl-C', async () => {
  await open()
  writeFileSync(join(folder, '.token'), `${token}\n`)
  const { url, stop } = await serve(['--read-only', '--token-file', join(folder, '.token')])
  const statusOf = async (method, authorization) =>
    (await fetch(`${url}/v1/namespaces/absent`, { method, headers: { authorization } })).status
  expect([
    await statusOf('GET', ''),
    await statusOf('GET', `Bearer ${token}`),
    await statusOf('DELETE', `Bearer ${token}`),
  ]).toEqual([401, 404, 403])
  expect((await stop('SIGINT')).status).toBe(0)
})

test("the client's token does not let serve leave loopback", async () => {
  // An address kept for documentation, which no machine could listen on even if the guard failed.
  const args = [cli, '--catalog', join(folder, 'new'), 'serve', '--host', '192.0.2.1']
  await expect(
    promisify(execFile)(process.execPath, args, { env: { FIRNLAKE_TOKEN: token } }),
  ).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('FIRNLAKE_SERVE_TOKEN'),
  })
  expect(existsSync(join(folder, 'new'))).toBe(false)
})
