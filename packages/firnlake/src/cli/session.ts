import { type Command, InvalidArgumentError } from 'commander'
import type { Moment } from '../arguments.js'
import type { Catalog } from '../catalog.js'
import type { MaintenanceOptions } from '../maintenance/progress.js'
import { type CatalogOptions, openCatalog } from '../open-catalog.js'
import type { VersionOptions } from '../scan-options.js'
import type { Table } from '../table.js'
import { onInterrupt, onTermination } from './signals.js'
import { withSuggestion } from './suggestions.js'
import { showProgress } from './terminal.js'

/** Runs a command's work on the chosen catalog. Only a command that makes tables may make a warehouse. */
export async function withCatalog(
  command: Command,
  { create }: { readonly create: boolean },
  work: (catalog: Catalog) => Promise<void>,
): Promise<void> {
  const catalog = await openCatalog(catalogLocation(command), { ...catalogOptions(command), create })
  try {
    await work(catalog)
  } catch (error) {
    throw await withSuggestion(error, catalog, command.args[0])
  } finally {
    await catalog.close()
  }
}

/** Adds a command whose first argument is a table that exists. */
export function tableCommand<Flags>(
  parent: Command,
  name: string,
  description: string,
  work: (table: Table, flags: Flags, command: Command) => Promise<void>,
): Command {
  const command = parent.command(name).description(description).argument('<table>', 'such as db.events')
  return command.action((table: string) =>
    withCatalog(command, { create: false }, async (catalog) =>
      work(await catalog.loadTable(table), command.opts() as Flags, command),
    ),
  )
}

/** The end of a command's help, for `addHelpText`. Each line is what follows `firnlake`. */
export function examples(...lines: readonly string[]): string {
  return `\nExample${lines.length > 1 ? 's' : ''}:${lines.map((line) => `\n  firnlake ${line}`).join('')}`
}

/** The value of `--catalog`. */
export function catalogLocation(command: Command): string {
  return command.optsWithGlobals<{ catalog: string }>().catalog
}

/** What `--warehouse`, `--catalog-property` and the secrets in the environment say of the catalog. */
export function catalogOptions(command: Command): CatalogOptions {
  const { warehouse, catalogProperty } = command.optsWithGlobals<{
    warehouse?: string
    catalogProperty?: Record<string, string>
  }>()
  const { FIRNLAKE_TOKEN: token, FIRNLAKE_CREDENTIAL: credential } = process.env
  return {
    warehouse,
    properties: { ...(token && { token }), ...(credential && { credential }), ...catalogProperty },
  }
}

/** The options that give a long call a progress bar, and let Ctrl-C stop it. */
export function watched(): MaintenanceOptions {
  return { signal: interruptSignal(), onProgress: showProgress }
}

/** A signal that Ctrl-C or a request to end fires, so that the work can clean up. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController()
  for (const listen of [onInterrupt, onTermination]) listen(() => controller.abort())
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

const AGE = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i
const SECONDS_IN = new Map(Object.entries({ s: 1, m: 60, h: 3600, d: 86_400 }))

/** Reads a moment, given as a time or as an age such as `7d`. */
export function timeOrAge(text: string): Moment {
  const [, count] = AGE.exec(text) ?? []
  if (count === undefined) return text
  return Date.now() - (Number(count) === 0 ? 0 : duration(text))
}

/** Reads a length of time such as `30d`, as milliseconds. */
export function duration(text: string): number {
  const [, count, unit = ''] = AGE.exec(text) ?? []
  const seconds = SECONDS_IN.get(unit)
  if (seconds === undefined) throw new InvalidArgumentError('An age needs a unit: s, m, h or d.')
  return Math.round(1000 * Number(count) * seconds)
}

/** Reads a size such as `128MiB`. MB and the like mean the same. */
export function byteCount(text: string): number {
  const [, count, unit = ''] = /^(\d+) ?(?:([kmg])i?)?b?$/i.exec(text) ?? []
  if (count === undefined) throw new InvalidArgumentError('It must be a size such as 128MiB.')
  return Number(count) * 1024 ** (unit === '' ? 0 : 'kmg'.indexOf(unit.toLowerCase()) + 1)
}

/** Gathers an option such as `key=value`, which may be repeated. */
export function addPair(
  text: string,
  earlier: Readonly<Record<string, string>> = {},
): Record<string, string> {
  const [key, value] = text.split(/=(.*)/s)
  if (key && value) return { ...earlier, [key]: value }
  throw new InvalidArgumentError('It must be two parts with = between them.')
}

/** As `addPair`, but the value may be empty, which turns a default off. */
export function addSetting(
  text: string,
  earlier: Readonly<Record<string, string>> = {},
): Record<string, string> {
  return /^[^=]+=$/.test(text) ? { ...earlier, [text.slice(0, -1)]: '' } : addPair(text, earlier)
}

/** The flags that choose a version. `--version` itself is the program's. */
export interface VersionFlags {
  readonly snapshot?: string
  readonly tableVersion?: number
  readonly ref?: string
  readonly asOf?: string
}

/** Gives a command those flags. */
export function withVersionFlags(command: Command): Command {
  return command
    .option('--snapshot <id>', 'this snapshot of an Iceberg table')
    .option('--table-version <number>', 'this version of a Delta Lake table', wholeNumber)
    .option('--ref <name>', 'this tag or branch')
    .option('--as-of <time>', 'the table as it was then; UTC unless the time has a zone')
}

/** The flags that choose a version, and rows and columns of it. */
export interface ScanFlags extends VersionFlags {
  readonly where?: string
  readonly select?: string[]
  readonly limit?: number
}

/** Gives a command those flags. */
export function withScanFlags(command: Command): Command {
  return withVersionFlags(command)
    .option('--where <filter>', 'a condition in SQL')
    .option('--select <columns>', 'columns, separated by commas', commaList)
    .option('--limit <rows>', 'stop after this many rows', wholeNumber)
}

/** The flags that choose a version, as the API takes them. */
export function versionOptions({ snapshot, tableVersion, ref, asOf }: VersionFlags): VersionOptions {
  return { snapshotId: snapshot, version: tableVersion, ref, asOf }
}
