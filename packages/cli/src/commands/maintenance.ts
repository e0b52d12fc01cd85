import type {
  CleanUpResult,
  ExpireOptions,
  MaintainOptions,
  OptimizeOptions,
  OptimizeResult,
  Table,
  VerifyOptions,
} from '@firnlake/firnlake'
import { groupBy } from '@firnlake/model/collections'
import type { Command } from 'commander'
import { byteCount, commaList, timeOrAge, wholeNumber } from '../flags/flag-values.js'
import { EXIT } from '../output/failure.js'
import { snakeCase } from '../output/json.js'
import { answer } from '../output/output.js'
import { commitName, countOf, sizeOf } from '../output/terminal.js'
import { examples, progressOptions, requireIceberg, tableCommand } from '../session/session.js'

/** `firnlake optimize`, `expire`, `remove-orphans`, `vacuum`, `maintain` and `verify` */
export function addMaintenanceCommands(program: Command): void {
  tableCommand(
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

  const maintain = tableCommand(
    program,
    'maintain',
    'optimize what needs it, then vacuum',
    async (table, flags: MaintainOptions, command) => {
      const { optimize, vacuum } = await table.maintain({ ...flags, ...progressOptions() })
      await answer(
        command,
        { table: table.name, optimize: snakeCase(optimize), vacuum: vacuum && snakeCase(vacuum) },
        [
          optimizedLine(optimize),
          ...(vacuum
            ? cleanedLines(table, vacuum)
            : ['The table has gc.enabled=false, so nothing was deleted.']),
        ],
      )
    },
  )
  withRetention(maintain, true).addHelpText('after', examples('maintain db.events'))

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
