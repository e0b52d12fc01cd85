// Each export takes the `Warehouse` and the arguments that the page gives it, and returns Markdown.
import { basename } from 'node:path'
import { readParquet } from '../../packages/firnlake/dist/index.js'
import { fenced, kindOf, layOut, month, table } from './text.mjs'

const KINDS = ['data file', 'delete file', 'manifest', 'manifest list', 'metadata file']
const STATUSES = ['EXISTING', 'ADDED', 'DELETED']
const ID_COLUMN = 1

const without = (paths, others) => paths.filter((path) => !others.includes(path))
const int = (bytes) => Buffer.from(bytes).readInt32LE()

/** Lines of a diff, in the order in which a commit writes its files. */
function fileLines(warehouse, sign, paths) {
  return KINDS.flatMap((kind) =>
    paths
      .filter((path) => kindOf(path) === kind)
      .map((path) => `${sign} ${kind.padEnd(14)} ${warehouse.shorten(path)}`)
      .sort(),
  )
}

function changesSince(warehouse, before) {
  warehouse.listed = warehouse.files()
  return [
    ...fileLines(warehouse, '-', without(before, warehouse.listed)),
    ...fileLines(warehouse, '+', without(warehouse.listed, before)),
  ]
}

/** The files that have gone and come since the last such listing. */
export function folder(warehouse) {
  return fenced('diff', changesSince(warehouse, warehouse.listed))
}

/** The same, attempt by attempt, for the race. */
export function raceFolder(warehouse) {
  const { loser, winner } = warehouse.race
  return fenced('diff', [
    '# Writer B, which wins',
    ...fileLines(warehouse, '+', winner),
    '# Writer A, first attempt',
    ...fileLines(warehouse, '+', loser),
    '# Writer A, second attempt',
    ...changesSince(warehouse, [...warehouse.listed, ...winner, ...loser]),
  ])
}

export function catalogRow(warehouse) {
  const row = warehouse.catalogRow()
  const columns = ['table_namespace', 'table_name', 'metadata_location']
  return table(warehouse, [Object.fromEntries(columns.map((column) => [column, row[column]]))])
}

/** The current metadata file, with only the keys that are named, at any depth. */
export function metadata(warehouse, keys) {
  const json = layOut(warehouse.metadata(), keys.split(' '), (text) => warehouse.shorten(text))
  return fenced('text', [json])
}

export function snapshotLog(warehouse) {
  const rows = warehouse.metadata()['snapshot-log'].map((entry) => ({
    'timestamp-ms': new Date(entry['timestamp-ms']).toISOString(),
    'snapshot-id': entry['snapshot-id'],
  }))
  return table(warehouse, rows)
}

/** The current snapshot's manifest list. */
export async function manifestList(warehouse) {
  const manifests = await warehouse.records(warehouse.currentSnapshot()['manifest-list'])
  const rows = manifests.map(({ partitions: [range], ...manifest }) => ({
    manifest_path: basename(manifest.manifest_path),
    added_snapshot_id: manifest.added_snapshot_id,
    sequence_number: manifest.sequence_number,
    partitions: `${month(int(range.lower_bound))} to ${month(int(range.upper_bound))}`,
  }))
  return table(warehouse, rows)
}

/** The entries of each manifest that the current snapshot wrote. */
export async function newManifests(warehouse) {
  const snapshot = warehouse.currentSnapshot()
  const tables = []
  for (const manifest of await warehouse.records(snapshot['manifest-list'])) {
    if (manifest.added_snapshot_id !== snapshot['snapshot-id']) continue
    const entries = await warehouse.records(manifest.manifest_path)
    const rows = entries.map(({ status, sequence_number, data_file: file }) => ({
      status: STATUSES[status],
      sequence_number,
      file_path: basename(file.file_path),
      partition: month(file.partition.placed_month),
      record_count: file.record_count,
      'bounds of id': [file.lower_bounds, file.upper_bounds]
        .map((bounds) => int(new Map(bounds).get(ID_COLUMN)))
        .join(' to '),
    }))
    tables.push(
      `Manifest \`${warehouse.shorten(basename(manifest.manifest_path))}\`:`,
      table(warehouse, rows),
    )
  }
  return tables.join('\n\n')
}

/** The rows of the table's one delete file. */
export async function deleteFile(warehouse) {
  const rows = []
  for await (const batch of await readParquet(
    warehouse.files().find((path) => kindOf(path) === 'delete file'),
  ))
    rows.push(...batch.toArray().map((row) => row.toJSON()))
  return table(warehouse, rows)
}

/** Some counts from each of the page's results of `explain`. */
export function plans(warehouse, explanations, keys) {
  const rows = keys.split(' ').map((key) => ({
    count: key,
    ...Object.fromEntries(Object.entries(explanations).map(([name, plan]) => [name, plan[key]])),
  }))
  return table(warehouse, rows)
}

/** The ids in each of the page's arrays of rows. */
export function ids(warehouse, results) {
  const rows = Object.entries(results).map(([scan, found]) => ({
    scan,
    'ids of its rows': found
      .map(({ id }) => id)
      .sort()
      .join(', '),
  }))
  return table(warehouse, rows)
}

/** Some commits of a Delta table, with only the keys that are named, at any depth. */
export async function deltaLog(warehouse, deltaTable, versions, keys) {
  const { location } = await deltaTable.describe()
  const lines = versions.flatMap((version) => {
    const name = `_delta_log/${String(version).padStart(20, '0')}.json`
    const actions = warehouse.read(`${location}/${name}`).toString().trim().split('\n')
    return [name, ...actions.map((line) => `  ${JSON.stringify(JSON.parse(line), keys.split(' '))}`)]
  })
  return fenced('text', [warehouse.shorten(lines.join('\n'))])
}

/** The data files that a Delta table's vacuum deleted, each with its partition's folder. */
export function deleted(warehouse, paths) {
  const relative = paths.map((path) => path.split('/').slice(-2).join('/'))
  return fenced('diff', fileLines(warehouse, '-', relative))
}
