import { type Command, InvalidArgumentError } from 'commander'
import { type Catalog, openCatalog } from '../catalog.js'

/** Runs a command's work on the chosen catalog. Only a command that makes tables may make a warehouse. */
export async function withCatalog(
  command: Command,
  { create }: { readonly create: boolean },
  work: (catalog: Catalog) => Promise<void>,
): Promise<void> {
  const catalog = await openCatalog(command.optsWithGlobals<{ catalog: string }>().catalog, { create })
  try {
    await work(catalog)
  } finally {
    await catalog.close()
  }
}

/** A signal that the first Ctrl-C fires, so that a write can clean up. A second one ends the process. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController()
  process.once('SIGINT', () => controller.abort())
  return controller.signal
}

/** Reads an option that is a count. */
export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number.')
}

/** Gathers an option that may be repeated, or hold a list. Commas inside brackets do not separate. */
export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(/,(?![^(]*\))/).map((item) => item.trim())]
}
