// What differs between the formats in the plot `stream`, whose writers work on table x and whose consumer fills table y.
import { readVersion } from '../checks/metadata.js'
import { readActions } from '../delta/log.js'
import { onlySet } from '../workload/tables.js'

const COMMIT_FILE = /^_delta_log\/(\d{20})\.json$/

/**
 * `eventsOf` turns a format's record, from the moment `first` on, into what happened to x. A `ref` is a snapshot's id or
 * a version, as text. Each event has its `moment` and `stamp`, and is one of:
 * - a commit: its `ref`, the `parent` that it names, the `author` who signed it, whether it `keepsRows`, and the
 *   `version` that it gives the application `loader`
 * - a rollback: its `target`, and the `ref` that is current after it
 * - a power cut that takes back the commit `lost`
 */
export const STREAM_FORMATS = {
  iceberg: {
    tableOptions(random) {
      const formatVersion = random.weighted({ 1: 1, 2: 4, 3: 4 })
      return {
        partitionBy: random.pick([[], [], ['bucket(2, key)']]),
        properties: {
          'format-version': formatVersion,
          'commit.manifest.min-count-to-merge': random.pick(['2', '10']),
          'write.metadata.previous-versions-max': random.pick(['1', '10']),
        },
      }
    },
    defaultRetentionDays: 5,
    selector: (ref) => ({ snapshotId: ref }),
    curation: { append: 3, delete: 2, tag: 2, rollback: 2, setCurrent: 2, maintainByDefault: 3 },
    eventsOf: snapshotEvents,
  },
  delta: {
    tableOptions: (random) => ({
      format: 'delta',
      properties: {
        'delta.enableDeletionVectors': String(random.chance(0.6)),
        'delta.enableInCommitTimestamps': String(random.chance(0.5)),
        'delta.checkpointInterval': random.pick(['5', '10']),
        'firnlake.thinning.log-versions': random.pick(['10', '25']),
      },
    }),
    defaultRetentionDays: 7,
    selector: (ref) => ({ version: Number(ref) }),
    curation: { append: 3, delete: 2, restore: 4, maintainByDefault: 3 },
    eventsOf: ({ x: changes }, first) =>
      changes.flatMap((change, at) => (at < first ? [] : logEvent(change, at))),
  },
}

/** Creates both tables. `settings` are the `graceMs`, `unmerged` and `properties` of x. */
export async function createStreamTables(catalog, format, random, { graceMs, unmerged, properties }) {
  const schema = { key: 'int not null', value: 'int' }
  for (const name of ['y', 'x']) {
    const options = STREAM_FORMATS[format].tableOptions(random)
    const all = {
      ...options.properties,
      'firnlake.thinning.grace-ms': String(graceMs),
      'firnlake.consumer.max-unmerged-commits': String(unmerged),
      ...properties,
    }
    await catalog.createTable(`db.${name}`, { ...options, schema, properties: onlySet(all) })
  }
}

function snapshotEvents(swaps, first) {
  const events = []
  const read = (moment) => readVersion(swaps[moment].files.x, 'x')
  let before = read(Math.max(first - 1, 0))
  for (let moment = Math.max(first, 1); moment < swaps.length; moment++) {
    const { files, stamp } = swaps[moment]
    if (files.x === swaps[moment - 1].files.x) continue
    const after = read(moment)
    let { head } = before
    for (const { id, parentId, operation, operationId, loaderVersion } of after.snapshots.values()) {
      if (before.snapshots.has(id)) continue
      const commit = { ref: id, parent: parentId, author: operationId, version: loaderVersion }
      events.push({ moment, stamp, ...commit, keepsRows: operation === 'replace' })
      head = id
    }
    if (after.head !== head) events.push({ moment, stamp, ref: after.head, target: after.head })
    before = after
  }
  return events
}

function logEvent(change, moment) {
  const { kind, path, stamp } = change
  const version = Number(COMMIT_FILE.exec(path)?.[1])
  if (Number.isNaN(version) || kind === 'deleted') return []
  const ref = String(version)
  if (kind === 'lost') return { moment, stamp, lost: ref }
  const actions = readActions(change)
  const { operation, operationParameters, userMetadata } = actions.find((each) => each.commitInfo).commitInfo
  if (operation === 'RESTORE') return { moment, stamp, ref, target: operationParameters.version }
  return {
    moment,
    stamp,
    ref,
    parent: version > 0 ? String(version - 1) : undefined,
    author: JSON.parse(userMetadata ?? '{}')['operation-id'],
    version: actions.find(({ txn }) => txn?.appId === 'loader')?.txn.version,
    keepsRows: !actions.some(({ add, remove }) => (add ?? remove)?.dataChange),
  }
}
