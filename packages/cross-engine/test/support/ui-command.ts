import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { ROOT } from '@firnlake/testkit/servers/places'
import { onTestFinished } from 'vitest'

/** Runs `firnlake ui` until the test ends or `stop` is called, and gives the address that it prints. */
export async function startUi(
  folder,
  flags = [],
  command = [process.execPath, join(ROOT, 'dist/cli/main.js')],
) {
  const child = spawn(command[0], [...command.slice(1), '--catalog', folder, 'ui', ...flags], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const ended = once(child, 'exit')
  async function stop() {
    child.kill()
    return (await ended)[0]
  }
  onTestFinished(stop)
  const printed = String(await Promise.race([once(child.stdout, 'data'), ended]))
  const [url, origin, token] = /(http:\S+)\/#token=(\S+)/.exec(printed) ?? []
  if (!url) throw new Error(`firnlake ui gave no address, but: ${printed}`)
  return { url, origin, token, stop }
}
