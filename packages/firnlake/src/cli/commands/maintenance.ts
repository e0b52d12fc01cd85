import type { Command } from 'commander'
import type { CleanUpResult, ExpireOptions } from '../../maintenance/clean-up.js'
import type { MaintainOptions } from '../../maintenance/maintain.js'
import type { OptimizeOptions, OptimizeResult } from '../../maintenance/optimize.js'
import type { VerifyOptions } from '../../maintenance/verify.js'
import type { Table } from '../../table.js'
import { byteCount, commaList, timeOrAge, watched, wholeNumber, withCatalog } from '../session.js'
import { commitName, countOf, report, sizeOf } from '../terminal.js'

/** `firnlake optimize`, `expire`, `remove-orphans`, `vacuum`, `maintain`, `verify` and `drop` */
export function addMaintenanceCommands(program: Command): void {
  const onTable = <Flags>(
    name: string,
    description: string,
    work: (table: Table, flags: Flags) => Promise<void>,
  ): Command =>
    program
      .command(name)
      .description(description)
      .argument('<table>', 'such as db.events')
      .action((table: string, flags: Flags, command: Command) =>
        withCatalog(command, { create: false }, async (catalog) =>
          work(await catalog.loadTable(table), flags),
        ),
      )

  onTable(
    'optimize',
    'merge small files and fold deletes in; no row changes',
    async (table, { targetSize, zorderBy, ...flags }: OptimizeFlags) =>
      reportOptimized(
        await table.optimize({ ...flags, targetFileBytes: targetSize, zOrderBy: zorderBy, ...watched() }),
      ),
  )
    .option('--where <filter>', 'only files that might hold a matching row')
    .option('--target-size <bytes>', "such as 128MiB; by default the table's", byteCount)
    .option('--sort-by <keys>', 'rewrite every file in this order, such as "country,ts desc"', commaList)
    .option(
      '--zorder-by <columns>',
      'rewrite every file so that filters on any of these columns skip most',
      commaList,
    )
    .option('--branch <name>', 'instead of main')

  const cleanUps = [
    ['expire', 'forget old snapshots, and delete the files that only they needed', 'expireSnapshots'],
    ['remove-orphans', "delete old files in the table's folder that no snapshot needs", 'removeOrphanFiles'],
    ['vacuum', 'delete the files that nothing within retention needs', 'vacuum'],
  ] as const
  for (const [name, description, method] of cleanUps) {
    const command = onTable(name, description, async (table, flags: ExpireOptions) =>
      reportCleaned(table, await table[method]({ ...flags, ...watched() })),
    )
    withRetention(command, method !== 'removeOrphanFiles').option(
      '--dry-run',
      'list what would be deleted, and change nothing',
    )
  }

  const maintain = onTable(
    'maintain',
    'optimize what needs it, then vacuum',
    async (table, flags: MaintainOptions) => {
      const { optimize, vacuum } = await table.maintain({ ...flags, ...watched() })
      await reportOptimized(optimize)
      await (vacuum
        ? reportCleaned(table, vacuum)
        : report('The table has gc.enabled=false, so nothing was deleted.'))
    },
  )
  withRetention(maintain, true)

  onTable(
    'verify',
    "check that every snapshot's files are there and sound; exits with 1 if not",
    async (table, flags: VerifyOptions) => {
      const { problems, checkedSnapshots, checkedFiles } = await table.verify({ ...flags, ...watched() })
      for (const { message, snapshotId } of problems)
        await report(snapshotId === null ? message : `Snapshot ${snapshotId}: ${message}`)
      await report(
        `Checked ${countOf(checkedSnapshots, table.format === 'delta' ? 'version' : 'snapshot')} and ${countOf(checkedFiles, 'file')} of ${table.name}: ${countOf(problems.length, 'problem')}.`,
      )
      if (problems.length > 0) process.exitCode = 1
    },
  ).option('--deep', 'also decode every row')

  program
    .command('drop')
    .description("remove a table's name from the catalog")
    .argument('<table>', 'such as db.events')
    .option('--purge', 'delete its files too, for good')
    .action((name: string, { purge }: { purge?: boolean }, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        await catalog.dropTable(name, { purge })
        await report(`Dropped ${name}. Its files ${purge ? 'are deleted' : 'are still on disk'}.`)
      }),
    )
}

interface OptimizeFlags extends Pick<OptimizeOptions, 'where' | 'sortBy' | 'branch'> {
  readonly targetSize?: number
  readonly zorderBy?: string[]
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

function reportOptimized({
  committed,
  removedFiles,
  removedBytes,
  addedFiles,
  addedBytes,
  removedDeleteFiles,
  ...commit
}: OptimizeResult): Promise<void> {
  if (!committed) return report('There was nothing to optimize.')
  return report(
    `Rewrote ${countOf(removedFiles, 'file')} (${sizeOf(removedBytes)}) as ${addedFiles} (${sizeOf(addedBytes)}) and dropped ${countOf(removedDeleteFiles, 'delete file')}, in ${commitName(commit)}.`,
  )
}

async function reportCleaned(
  { format }: Table,
  { dryRun, expiredSnapshots, expiredRefs, deletedFiles, deletedBytes }: CleanUpResult,
): Promise<void> {
  for (const path of dryRun ? deletedFiles : []) await report(path)
  const files = `${countOf(deletedFiles.length, 'file')} (${sizeOf(deletedBytes)})`
  if (format === 'delta') return report(`${dryRun ? 'Would delete' : 'Deleted'} ${files}.`)
  const [expire, remove] = dryRun ? ['Would expire', 'delete'] : ['Expired', 'deleted']
  const refs = expiredRefs.length > 0 ? ` and the refs ${expiredRefs.join(', ')},` : ''
  await report(`${expire} ${countOf(expiredSnapshots.length, 'snapshot')}${refs} and ${remove} ${files}.`)
}
