import type {
  Catalog,
  CleanUpResult,
  ExpireOptions,
  MaintainCatalogResult,
  MaintainOptions,
  MaintainResult,
  OptimizeOptions,
  OptimizeResult,
  Table,
  VerifyOptions,
} from '@firnlake/firnlake'
import { groupBy } from '@firnlake/model/collections'
import { messageOf } from '@firnlake/model/errors'
import type { Command } from 'commander'
import { byteCount, commaList, duration, timeOrAge, wholeNumber } from '../flags/flag-values.js'
import { type NoteFlags, withNoteFlags } from '../flags/note-flags.js'
import { EXIT, type Failure, failureOf, reportFailure } from '../output/failure.js'
import { snakeCase } from '../output/json.js'
import { answer, wantsJson } from '../output/output.js'
import { commitName, countOf, remark, report, sizeOf } from '../output/terminal.js'
import {
  examples,
  progressOptions,
  requireIceberg,
  stopSignal,
  tableCommand,
  withCatalog,
} from '../session/session.js'
import { addHealthCommand } from './health.js'

/** `firnlake health`, `optimize`, `expire`, `remove-orphans`, `vacuum`, `maintain` and `verify` */
export function addMaintenanceCommands(program: Command): void {
  addHealthCommand(program)
  const optimize = tableCommand(
    program,
    'optimize',
    'merge small files and fold deletes in; no row changes',
    async (table, { targetSize, zorderBy, ...flags }: OptimizeFlags, command) => {
      const result = await table.optimize({
        ...flags,
        targetFileBytes: targetSize,
        zOrderBy: zorderBy,
        ...progressOptions(),
      })
      await answer(command, { table: table.name, ...result }, optimizedLine(result))
    },
  )
  withNoteFlags(optimize)
    .option('--where <filter>', 'only files that might hold a matching row')
    .option('--target-size <bytes>', "such as 128MiB; by default the table's", byteCount)
    .option('--sort-by <keys>', 'rewrite every file in this order, such as "country,ts desc"', commaList)
    .option(
      '--zorder-by <columns>',
      'rewrite every file so that filters on any of these columns skip most',
      commaList,
    )
    .option('--branch <name>', 'instead of main')
    .addHelpText(
      'after',
      examples('optimize db.events', `optimize db.events --where "day >= '2024-03-01'" --zorder-by user_id`),
    )

  const cleanUps = [
    ['expire', 'forget old snapshots, and delete the files that only they needed', 'expireSnapshots'],
    ['remove-orphans', "delete old files in the table's folder that no snapshot needs", 'removeOrphanFiles'],
    ['vacuum', 'delete the files that nothing within retention needs', 'vacuum'],
  ] as const
  for (const [name, description, method] of cleanUps) {
    const cleanUp = tableCommand(program, name, description, async (table, flags: ExpireOptions, command) => {
      if (method !== 'vacuum') requireIceberg(table, name, 'Use firnlake vacuum')
      const result = await table[method]({ ...flags, ...progressOptions() })
      await answer(command, { table: table.name, ...result }, cleanedLines(table, result))
    })
    withRetention(cleanUp, method !== 'removeOrphanFiles')
      .option('--dry-run', 'list what would be deleted, and change nothing')
      .addHelpText('after', examples(`${name} db.events --older-than 7d --dry-run`))
  }

  const maintain = program
    .command('maintain')
    .description('optimize what needs it, then vacuum')
    .argument('[table]', 'such as db.events')
    .option('--all', 'every table, going on past one that fails; exits with 1 if any did')
    .option('--watch', 'with --all, keep going until Ctrl-C')
    .option('--interval <time>', 'the pause between the rounds of --watch; by default 1m', duration)
    .action((name: string | undefined, { all = false, ...flags }: MaintainFlags, command: Command) => {
      if ((name !== undefined) === all) command.error('error: give either a table or --all')
      if (flags.watch && !all) command.error('error: --watch needs --all')
      if (flags.interval !== undefined && !flags.watch) command.error('error: --interval needs --watch')
      if (flags.interval === 0) command.error('error: --interval must be longer than 0')
      if (flags.watch && flags.olderThan !== undefined)
        command.error("error: --watch goes by each table's retention, and takes no --older-than")
      return withCatalog(command, { create: false }, async (catalog) =>
        name === undefined
          ? maintainAll(catalog, flags, command)
          : maintainOne(await catalog.loadTable(name), flags, command),
      )
    })
  withRetention(maintain, true).addHelpText(
    'after',
    examples('maintain db.events', 'maintain --all', 'maintain --all --watch --interval 10m'),
  )

  tableCommand(
    program,
    'verify',
    "check that every snapshot's files are there and sound; exits with 1 if not",
    async (table, flags: VerifyOptions, command) => {
      const result = await table.verify({ ...flags, ...progressOptions() })
      const { problems, checkedSnapshots, checkedFiles } = result
      // Set first, so that it holds if the reader closes the pipe.
      if (problems.length > 0) process.exitCode = EXIT.failed
      await answer(command, { table: table.name, ...result, problems: problems.map(snakeCase) }, [
        ...problems.map(({ message, snapshotId }) =>
          snapshotId === null ? message : `Snapshot ${snapshotId}: ${message}`,
        ),
        `Checked ${countOf(checkedSnapshots, table.format === 'delta' ? 'version' : 'snapshot')} and ${countOf(checkedFiles, 'file')} of ${table.name}: ${countOf(problems.length, 'problem')}.`,
      ])
    },
  )
    .option('--deep', "also check every page's checksum, and decode every row")
    .addHelpText('after', examples('verify db.events --deep'))
}

interface OptimizeFlags extends Pick<OptimizeOptions, 'where' | 'sortBy' | 'branch'>, NoteFlags {
  readonly targetSize?: number
  readonly zorderBy?: string[]
}

interface MaintainFlags extends MaintainOptions {
  readonly all?: boolean
  readonly watch?: boolean
  readonly interval?: number
}

type TableOutcome = MaintainCatalogResult['tables'][number]

async function maintainOne(table: Table, flags: MaintainOptions, command: Command): Promise<void> {
  const result = await table.maintain({ ...flags, ...progressOptions() })
  await answer(command, { table: table.name, ...maintainedData(result) }, [
    optimizedLine(result.optimize),
    ...(result.vacuum
      ? cleanedLines(table, result.vacuum)
      : ['The table has gc.enabled=false, so nothing was deleted.']),
    ...upkeepLines(result),
  ])
}

/** Reports each table that changed or failed as it is done. With `--json`, only a watch does, one a line. */
async function maintainAll(
  catalog: Catalog,
  { interval, ...flags }: MaintainFlags,
  command: Command,
): Promise<void> {
  const asJson = wantsJson(command)
  const { ok, tables } = await catalog.maintain({
    ...flags,
    ...(flags.watch ? { signal: stopSignal() } : progressOptions()),
    intervalMs: interval,
    async onTable(outcome) {
      if (!outcome.error && !outcome.changed) return
      if (asJson) return flags.watch && answer(command, outcomeData(outcome), [])
      if (!outcome.error) return report(`${outcome.table}: ${changeLines(outcome).join(' ')}`)
      const { code, message } = failureIn(outcome.error)
      return remark(`firnlake: ${outcome.table}: ${message} [${code}]`)
    },
    onError: (error) => reportFailure(failureIn(error), asJson),
  })
  if (!ok) process.exitCode = EXIT.failed
  if (flags.watch) return
  const failed = tables.filter(({ error }) => error).length
  const changed = tables.filter((outcome) => !outcome.error && outcome.changed).length
  await answer(
    command,
    { ok, tables: tables.map(outcomeData) },
    `Looked at ${countOf(tables.length, 'table')}: ${changed} maintained, ${tables.length - changed - failed} needed nothing, ${failed} failed.`,
  )
}

/** One table's bug must not hide what became of the others, so it is reported as any failure is. */
function failureIn(error: Error): Failure {
  return failureOf(error) ?? { code: 'INTERNAL', message: error.stack ?? messageOf(error), details: {} }
}

function outcomeData(outcome: TableOutcome): object {
  if (!outcome.error) return { table: outcome.table, changed: outcome.changed, ...maintainedData(outcome) }
  const { code, message, details } = failureIn(outcome.error)
  return { table: outcome.table, error: { code, message, details: snakeCase(details) } }
}

function maintainedData({ optimize, vacuum, upkeep }: MaintainResult): object {
  return {
    optimize: snakeCase(optimize),
    vacuum: vacuum && snakeCase(vacuum),
    ...(upkeep && { upkeep: snakeCase(upkeep) }),
  }
}

function changeLines(result: MaintainResult): string[] {
  const { optimize, vacuum } = result
  const { expiredSnapshots = [], expiredRefs = [], deletedFiles = [], deletedBytes = 0 } = vacuum ?? {}
  return [
    optimize.committed && optimizedLine(optimize),
    expiredSnapshots.length > 0 && `Expired ${countOf(expiredSnapshots.length, 'snapshot')}.`,
    expiredRefs.length > 0 && `Dropped the refs ${expiredRefs.join(', ')}.`,
    deletedFiles.length > 0 && `Deleted ${countOf(deletedFiles.length, 'file')} (${sizeOf(deletedBytes)}).`,
    ...upkeepLines(result),
  ].filter((line) => line !== false)
}

function upkeepLines({ upkeep = {} }: MaintainResult): string[] {
  const {
    checkpoints,
    thinnedVersions,
    thinnedCommits = thinnedVersions,
    deletedFiles,
    deletedMetadataFiles,
  } = upkeep
  const { deletedBytes = 0, deletedMetadataBytes = 0 } = upkeep
  return [
    checkpoints && 'Wrote a checkpoint.',
    thinnedCommits && `Thinned ${countOf(thinnedCommits, 'commit')}.`,
    deletedFiles && `Deleted ${countOf(deletedFiles, 'file')} of thinned commits (${sizeOf(deletedBytes)}).`,
    deletedMetadataFiles &&
      `Deleted ${countOf(deletedMetadataFiles, 'superseded metadata file')} (${sizeOf(deletedMetadataBytes)}).`,
  ].filter((line) => typeof line === 'string')
}

function withRetention(command: Command, expires: boolean): Command {
  command.option(
    '--older-than <time>',
    'an age such as 7d or 36h, or a time; UTC unless it has a zone',
    timeOrAge,
  )
  if (expires)
    command.option('--retain-last <snapshots>', 'keep this many on each branch, however old', wholeNumber)
  return command.option('--force', 'allow a time so recent that running scans or writes could lose files')
}

function optimizedLine({
  committed,
  removedFiles,
  removedBytes,
  addedFiles,
  addedBytes,
  removedDeleteFiles,
  ...commit
}: OptimizeResult): string {
  if (!committed) return 'There was nothing to optimize.'
  return `Rewrote ${countOf(removedFiles, 'file')} (${sizeOf(removedBytes)}) as ${addedFiles} (${sizeOf(addedBytes)}) and dropped ${countOf(removedDeleteFiles, 'delete file')}, in ${commitName(commit)}.`
}

function cleanedLines(
  { format }: Table,
  { dryRun, expiredSnapshots, expiredRefs, deletedFiles, deletedBytes, keptFiles = [] }: CleanUpResult,
): string[] {
  const paths = dryRun ? [...deletedFiles] : []
  for (const [reason, kept] of groupBy(keptFiles, ({ reason }) => reason))
    paths.push(
      `Left ${kept[0]!.file}${kept.length > 1 ? ` and ${kept.length - 1} more` : ''} alone: ${reason}.`,
    )
  const files = `${countOf(deletedFiles.length, 'file')} (${sizeOf(deletedBytes)})`
  if (format === 'delta') return [...paths, `${dryRun ? 'Would delete' : 'Deleted'} ${files}.`]
  const [expire, remove] = dryRun ? ['Would expire', 'delete'] : ['Expired', 'deleted']
  const refs = expiredRefs.length > 0 ? ` and the refs ${expiredRefs.join(', ')},` : ''
  return [
    ...paths,
    `${expire} ${countOf(expiredSnapshots.length, 'snapshot')}${refs} and ${remove} ${files}.`,
  ]
}
