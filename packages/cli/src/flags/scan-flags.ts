import type { ScanOptions, VersionOptions } from '@firnlake/firnlake'
import type { Command } from 'commander'
import { commaList, wholeNumber } from './flag-values.js'

/** The flags that choose a version. The name `--version` is taken: it prints firnlake's version. */
export interface VersionFlags {
  readonly snapshot?: string
  readonly tableVersion?: number
  readonly ref?: string
  readonly asOf?: string
  readonly nearest?: boolean
}

/** Gives a command the `VersionFlags`. */
export function withVersionFlags(command: Command): Command {
  return command
    .option('--snapshot <id>', 'this snapshot of an Iceberg table')
    .option('--table-version <number>', 'this version of a Delta Lake table', wholeNumber)
    .option('--ref <name>', 'this tag or branch')
    .option('--as-of <time>', 'the table as it was then; UTC unless the time has a zone')
    .option(
      '--nearest',
      'with --as-of: if a writer has thinned that moment away, the last kept one before it',
    )
}

/** The flags that choose a version, and rows and columns of it. */
export interface ScanFlags extends VersionFlags {
  readonly where?: string
  readonly select?: string[]
  readonly limit?: number
}

/** Gives a command the `ScanFlags`. */
export function withScanFlags(command: Command): Command {
  return withVersionFlags(command)
    .option('--where <filter>', 'a condition in SQL')
    .option('--select <columns>', 'columns, separated by commas', commaList)
    .option('--limit <rows>', 'stop after this many rows', wholeNumber)
}

/** The flags that choose a version, as the API takes them. */
export function versionOptions({ snapshot, tableVersion, ref, asOf, nearest }: VersionFlags): VersionOptions {
  return { snapshotId: snapshot, version: tableVersion, ref, asOf, nearest }
}

/** The flags of a scan, as the API takes them. */
export function scanOptions({ where, select, limit, ...version }: ScanFlags): ScanOptions {
  return { where, select, limit, ...versionOptions(version) }
}
