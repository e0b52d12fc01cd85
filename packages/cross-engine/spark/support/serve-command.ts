import { fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { ROOT } from '@firnlake/testkit/servers/places'
import { afterAll } from 'vitest'

/** Runs a `firnlake … serve` command on a free port until the file's tests end, and resolves to its address. */
export async function runServeCommand(args, options = {}) {
  const server = fork(join(ROOT, 'dist/cli/main.js'), [...args, '--port', '0'], { silent: true, ...options })
  const exit = once(server, 'exit')
  afterAll(() => server.kill() && exit)
  const [greeting] = await Promise.race([once(createInterface({ input: server.stdout }), 'line'), exit])
  return /http:\S+\d/.exec(greeting)[0]
}
