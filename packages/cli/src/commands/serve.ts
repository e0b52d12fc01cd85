import { readFile } from 'node:fs/promises'
import { invalidArgument, messageOf } from '@firnlake/model/errors'
import type { Command } from 'commander'
import { DEFAULT_PORT, settingsOf } from '../engine/internals.js'
import { commaList, wholeNumber } from '../flags/flag-values.js'
import { answer } from '../output/output.js'
import { remark } from '../output/terminal.js'
import { examples, withCatalog } from '../session/session.js'
import { onInterrupt } from '../session/signals.js'

interface ServeFlags {
  readonly port: number
  readonly host: string
  readonly readOnly?: boolean
  readonly tokenFile?: string
  readonly allowHost?: string[]
}

/** `firnlake serve` */
export function addServeCommand(program: Command): void {
  program
    .command('serve')
    .description('serve the catalog to other engines, by the Iceberg REST protocol')
    .option('--port <number>', '0 picks a free one', wholeNumber, DEFAULT_PORT)
    .option('--host <address>', 'any but loopback needs a token', '127.0.0.1')
    .option('--read-only', 'refuse every change')
    .option('--token-file <path>', 'holds the token that clients must send; or set FIRNLAKE_SERVE_TOKEN')
    .option('--allow-host <names>', 'names to answer to besides localhost, behind a proxy', commaList)
    .addHelpText('after', examples('serve', 'serve --host 0.0.0.0 --token-file token.txt --read-only'))
    .action(async ({ port, host, readOnly, tokenFile, allowHost }: ServeFlags, command: Command) => {
      const token = tokenFile === undefined ? process.env.FIRNLAKE_SERVE_TOKEN : await readToken(tokenFile)
      const onError = (error: unknown): void => remark(`A request failed: ${messageOf(error)}`)
      // Checked first, so that a refusal leaves no new warehouse behind.
      const settings = settingsOf({ port, host, token, readOnly, allowedHosts: allowHost, onError })
      await withCatalog(command, { create: !readOnly }, async (catalog) => {
        // Commits in flight get as long as they need, so SIGTERM has no deadline here.
        const stopped = new Promise<void>((resolve) => {
          onInterrupt(resolve)
          process.on('SIGTERM', resolve)
        })
        const { serveCatalog } = await import('@firnlake/firnlake')
        const { url, close } = await serveCatalog(catalog, settings)
        try {
          const manner = [
            readOnly ? 'read-only' : 'for reading and writing',
            token ? 'with a token' : 'without a token',
          ]
          await answer(command, { url }, `Serving at ${url}, ${manner.join(', ')}. Ctrl-C stops it.`)
          await stopped
        } finally {
          await close()
        }
      })
    })
}

async function readToken(path: string): Promise<string> {
  try {
    return (await readFile(path, 'utf8')).trim()
  } catch (error) {
    // The path is left out, in case it is the token itself.
    throw invalidArgument(
      `Cannot read the file that --token-file names (${(error as NodeJS.ErrnoException).code}). Check its path.`,
    )
  }
}
