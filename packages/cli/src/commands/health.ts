import type { TableHealth } from '@firnlake/firnlake'
import { groupBy } from '@firnlake/model/collections'
import { MS_IN } from '@firnlake/model/units'
import type { Command } from 'commander'
import { drawBar, section } from '../output/histogram.js'
import { snakeCase } from '../output/json.js'
import { answer } from '../output/output.js'
import { alignLines } from '../output/table-layout.js'
import { commitName, countOf, sizeOf } from '../output/terminal.js'
import { examples, progressOptions, tableCommand } from '../session/session.js'

const BYTE_KINDS = {
  data: 'Live data',
  deletes: 'Live deletes',
  history: 'History',
  metadata: 'Metadata',
  thinned: 'Thinned, waiting',
  orphans: 'Orphans',
  other: 'Other',
} as const

/** `firnlake health` */
export function addHealthCommand(program: Command): void {
  tableCommand(
    program,
    'health',
    "show where a table's bytes are, what slows it, how far back it goes, and what to run",
    async (table, _flags, command) => {
      const health = await table.health(progressOptions())
      await answer(command, asData(health), [
        `${health.table} (${health.format === 'delta' ? 'Delta Lake' : 'Iceberg'}) takes ${sizeOf(health.bytes.total)}`,
        ...section('Bytes', byteLines(health)),
        ...section('Files and history', shapeLines(health)),
        ...section('Consumers', consumerLines(health)),
        ...section(
          'Warnings',
          health.warnings.map(({ kind, message }) =>
            kind === 'cannot-vacuum' ? `- It cannot be vacuumed: ${message}` : `- ${message}`,
          ),
        ),
        ...section('What to run', adviceLines(health)),
      ])
    },
  ).addHelpText('after', examples('health db.events', 'health db.events --json'))
}

function asData(health: TableHealth): object {
  const { files, metadata, restorable, vacuum, consumers } = health
  return {
    ...health,
    files: snakeCase(files),
    metadata: snakeCase(metadata),
    restorable: restorable && snakeCase(restorable),
    vacuum: vacuum && snakeCase(vacuum),
    consumers: consumers.map(snakeCase),
  }
}

function byteLines({ bytes }: TableHealth): string[] {
  const lines = (Object.keys(BYTE_KINDS) as (keyof typeof BYTE_KINDS)[])
    .filter((kind) => kind === 'data' || bytes[kind] > 0)
    .map((kind) => {
      const share = bytes[kind] / Math.max(1, bytes.total)
      const percent = share > 0 && share < 0.005 ? '<1' : Math.round(100 * share)
      return [BYTE_KINDS[kind], sizeOf(bytes[kind]), `${percent}%`, drawBar(share)]
    })
  return alignLines(lines, [false, true, true, false])
}

function shapeLines({ format, files, metadata, restorable }: TableHealth): string[] {
  const { dataFiles, dataBytes, deleteFiles, filesWithDeletes, targetFileBytes } = files
  const { commits, manifests, fileBytes, commitsSinceCheckpoint } = metadata
  const number = (count: number): string => count.toLocaleString('en-US')
  const average = `, of ${sizeOf(Math.round(dataBytes / dataFiles))} on average (the target is ${sizeOf(targetFileBytes)})`
  const since = restorable?.since.toISOString().slice(0, 19).replace('T', ' ')
  const lines = Object.entries({
    'Data files': `${number(dataFiles)}${dataFiles > 0 ? average : ''}`,
    'Delete files':
      deleteFiles > 0 && `${number(deleteFiles)}, for ${countOf(filesWithDeletes, 'data file')}`,
    Manifests: manifests !== undefined && number(manifests),
    Snapshots: format === 'iceberg' && number(commits),
    'Metadata file': fileBytes !== undefined && sizeOf(fileBytes),
    Log:
      commitsSinceCheckpoint !== undefined &&
      `${countOf(commits, 'commit')}, ${number(commitsSinceCheckpoint)} to replay on opening`,
    Restorable: restorable
      ? `back to ${since} UTC, ${commitName(restorable)}${restorable.isThinned ? '; thinned, so only to the moments that were kept' : ''}`
      : commits === 0
        ? 'no snapshot yet'
        : 'unknown, since the current version is not whole',
  })
  return alignLines(lines.flatMap(([name, value]) => (value ? [[name, value]] : [])))
}

function consumerLines({ consumers }: TableHealth): string[] {
  const lines = consumers.map(({ name, unreadCommits, lagMs, maxLagMs, isExpired }) => [
    name,
    unreadCommits > 0 ? `${countOf(unreadCommits, 'commit')} and ${spanOf(lagMs)} behind` : 'up to date',
    `${isExpired ? 'past its' : 'with a'} limit of ${spanOf(maxLagMs)}`,
  ])
  return lines.length > 0 ? alignLines(lines) : []
}

function adviceLines({ advice }: TableHealth): string[] {
  if (advice.length === 0) return ['Nothing.']
  return [...groupBy(advice, ({ command }) => command)].flatMap(([command, items]) => [
    command,
    ...items.map(({ reason }) => `- ${reason}`),
  ])
}

/** `45 seconds`, `7 days`. */
function spanOf(ms: number): string {
  const unit = (['day', 'hour', 'minute'] as const).find((each) => ms >= 2 * MS_IN[each]) ?? 'second'
  return countOf(Math.round(ms / MS_IN[unit]), unit)
}
