import { once } from 'node:events'
import { resolve } from 'node:path'
import type { Command } from 'commander'
import { wholeNumber } from '../flags/flag-values.js'
import { answer } from '../output/output.js'
import { catalogLocation, examples, stopSignal, withCatalog } from '../session/session.js'

interface Flags {
  readonly port: number
  readonly write?: boolean
}

/** `firnlake ui` */
export function addUiCommand(program: Command): void {
  program
    .command('ui')
    .description('explore the warehouse in a browser: what changed, when, and how to undo it')
    .option('--port <number>', 'on 127.0.0.1; 0 picks a free one', wholeNumber, 0)
    .option('--write', 'allow rollback, revert and tag')
    .addHelpText('after', examples('ui', 'ui --port 8080 --write'))
    .action(({ port, write: canWrite = false }: Flags, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const stopped = once(stopSignal(), 'abort')
        const { serveUi } = await import('@firnlake/ui/serve-ui')
        const { url, close } = await serveUi(catalog, {
          title: titleOf(catalogLocation(command)),
          port,
          canWrite,
        })
        try {
          const manner = canWrite
            ? 'It can roll back, revert and tag.'
            : 'It only reads; --write allows changes.'
          await answer(command, { url }, [`Open ${url}`, `${manner} Ctrl-C stops it.`])
          await stopped
        } finally {
          await close()
        }
      }),
    )
}

/** Of a URL only the host, since the rest may hold a password. */
function titleOf(location: string): string {
  if (!location.includes('://')) return resolve(location)
  const { protocol, host, pathname } = URL.parse(location) ?? {}
  return protocol === 'file:' ? pathname! : host || 'catalog'
}
