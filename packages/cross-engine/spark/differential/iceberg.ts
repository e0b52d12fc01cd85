import { readFile } from 'node:fs/promises'
import { sql } from 'firnlake'
import { expect } from 'vitest'
import { transformsOf } from '../../test/support/random-tables.js'
import { sparkName } from './fields.js'
import { readableFields } from './filters.js'
import { drawProperties, setProperties } from './schema-steps.js'

const PROPERTIES = {
  'write.parquet.compression-codec': ['zstd', 'zstd', 'snappy', 'gzip', 'uncompressed'],
  'write.parquet.row-group-limit': ['2', '1000'],
  'write.metadata.metrics.default': ['full', 'truncate(16)', 'truncate(16)', 'truncate(2)', 'counts', 'none'],
  'commit.manifest.min-count-to-merge': ['2', '100'],
}

function randomProperties(random, formatVersion) {
  // Version 1 has no delete files. There firnlake copies whatever the mode, but Spark fails.
  const modes =
    formatVersion === '1' ? ['copy-on-write'] : ['copy-on-write', 'merge-on-read', 'merge-on-read']
  const choices = { 'write.delete.mode': modes, 'write.update.mode': modes, 'write.merge.mode': modes }
  return drawProperties(random, { ...choices, ...PROPERTIES })
}

/** Spark names a folder after each partition value, and a file system takes 255 bytes. */
const fitsFolder = ({ pool }) => pool.every((value) => encodeURIComponent(String(value)).length < 150)

/** A partition or sort term, of a column that has none yet. */
function randomTerm({ random, model }, taken) {
  const found = random.pick(
    readableFields(model.fields).filter(({ field }) => field.pool && !taken.includes(field.id)),
  )
  const transforms = transformsOf(found.field.type).filter(
    (transform) => transform !== 'void' && (transform === 'bucket' || fitsFolder(found.field)),
  )
  const transform = random.pick(transforms)
  const width = { bucket: random.pick([2, 3, 16]), truncate: random.pick([1, 2, 10]) }[transform]
  const of = (column) =>
    transform === 'identity' ? column : `${transform}(${width ? `${width}, ` : ''}${column})`
  return {
    fieldId: found.field.id,
    ours: of(String(sql.column(...found.path))),
    spark: of(sparkName(...found.path)),
  }
}

function addTerm(run) {
  const { model } = run
  const term = randomTerm(
    run,
    model.partitioning.map(({ fieldId }) => fieldId),
  )
  model.partitioning = [...model.partitioning, term]
  model.sourceIds.add(term.fieldId)
  return term
}

const call = ({ name }, procedure, ...args) =>
  `CALL lake.system.${procedure}(${[`table => '${name}'`, ...args]})`

/** Makes a snapshot current. The schema stays as it is. */
function goBack(run, version, method, procedure) {
  if (!version) return
  run.model.rows = version.rows
  return {
    ours: (table) => table[method](version.position),
    spark: call(run, procedure, `snapshot_id => ${version.position}L`),
  }
}

/** The current snapshot's id and those of its ancestors, newest first. */
const ancestry = async (table) =>
  (await table.history()).flatMap((entry) => (entry.isCurrentAncestor ? [entry.snapshotId] : [])).reverse()

/** On such a table, Spark can rewrite neither manifests nor delete files. */
const wasPartitionedByUuid = ({ fields, sourceIds }) =>
  readableFields(fields).some(({ field }) => field.type === 'uuid' && sourceIds.has(field.id))

const STEPS = {
  addPartitionField(run) {
    if (run.model.partitioning.length > 2) return
    const term = addTerm(run)
    term.name = `p${++run.model.lastId}`
    return {
      ours: (table) => table.addPartitionField(term.ours, { name: term.name }),
      spark: `ALTER TABLE ${run.name} ADD PARTITION FIELD ${term.spark} AS ${term.name}`,
    }
  },

  async dropPartitionField({ random, model, name, table }) {
    if (model.partitioning.length === 0) return
    const index = random.below(model.partitioning.length)
    model.partitioning = model.partitioning.toSpliced(index, 1)
    // Each engine has its own default names, so the table is asked for this one.
    const { metadataLocation } = await table.describe()
    const metadata = JSON.parse(await readFile(metadataLocation.replace(/^file:(\/\/)?/, ''), 'utf8'))
    const spec = metadata['partition-specs'].find((each) => each['spec-id'] === metadata['default-spec-id'])
    const fieldName = spec.fields.filter(({ transform }) => transform !== 'void')[index].name
    return {
      ours: (table) => table.dropPartitionField(fieldName),
      spark: `ALTER TABLE ${name} DROP PARTITION FIELD ${sparkName(fieldName)}`,
    }
  },

  setSortOrder(run) {
    const { fieldId, ours, spark } = randomTerm(run, [])
    const direction = run.random.pick(['ASC', 'DESC', 'ASC NULLS LAST', 'DESC NULLS FIRST'])
    run.model.sortedIds.add(fieldId)
    return {
      ours: (table) => table.setSortOrder([`${ours} ${direction}`]),
      spark: `ALTER TABLE ${run.name} WRITE ORDERED BY ${spark} ${direction}`,
    }
  },

  setProperties: (run) =>
    setProperties(run, randomProperties(run.random, run.model.properties['format-version'])),

  upgradeFormatVersion(run) {
    const version = Number(run.model.properties['format-version']) + 1
    if (version > 3) return
    return {
      ...setProperties(run, { 'format-version': String(version) }),
      ours: (table) => table.upgradeFormatVersion(version),
    }
  },

  compact: (run) => ({
    ours: (table) => table.optimize(),
    spark: call(
      run,
      'rewrite_data_files',
      "options => map('min-input-files', '2', 'delete-file-threshold', '1')",
    ),
  }),

  rewriteManifests(run) {
    if (run.engine === 'spark' && wasPartitionedByUuid(run.model)) return
    return { ours: (table) => table.rewriteManifests(), spark: call(run, 'rewrite_manifests') }
  },

  rewriteDeletes(run) {
    if (run.engine !== 'spark' || run.model.properties['format-version'] === '1') return
    if (wasPartitionedByUuid(run.model)) return
    return { spark: call(run, 'rewrite_position_delete_files', "options => map('rewrite-all', 'true')") }
  },

  async rollBack(run) {
    const earlier = (await ancestry(run.table)).slice(1, 5).flatMap((id) => run.model.versionAt(id) ?? [])
    return goBack(run, run.random.pick(earlier), 'rollbackToSnapshot', 'rollback_to_snapshot')
  },

  setCurrentSnapshot: (run) =>
    goBack(run, run.random.pick(run.model.versions), 'setCurrentSnapshot', 'set_current_snapshot'),

  createTag({ random, model, name }) {
    const [tag, version] = [`tag${++model.lastId}`, random.pick(model.versions)]
    model.tags.set(tag, version)
    return {
      ours: (table) => table.createTag(tag, { snapshotId: version.position }),
      spark: `ALTER TABLE ${name} CREATE TAG ${tag} AS OF VERSION ${version.position}`,
    }
  },

  async expire(run) {
    const { random, model, table } = run
    const [retainLast, olderThan] = [1 + random.below(4), new Date()]
    const tagged = [...model.tags.values()].map(({ position }) => position)
    const kept = [...(await ancestry(table)).slice(0, retainLast), ...tagged]
    model.keepOnly(kept)
    const time = `older_than => TIMESTAMP '${olderThan.toISOString()}'`
    return {
      ours: (table) => table.vacuum({ olderThan, retainLast, force: true }),
      spark: [
        call(run, 'expire_snapshots', time, `retain_last => ${retainLast}`),
        call(run, 'remove_orphan_files', time),
      ],
      async check() {
        expect(new Set((await table.history()).map(({ snapshotId }) => snapshotId))).toEqual(new Set(kept))
      },
    }
  },
}

/** What the differential test needs to know of Iceberg. */
export const ICEBERG = {
  format: 'iceberg',
  steps: STEPS,
  properties(random, seed) {
    const version = String(1 + (seed % 3))
    // Without fan-out, Spark cannot write to a sorted table that has buckets of a UUID.
    return {
      'format-version': version,
      'write.spark.fanout.enabled': 'true',
      ...randomProperties(random, version),
    }
  },
  partitioning: (run) => run.random.several(0, 2, () => addTerm(run)),
  sparkName: (_folder, name) => `lake.${name}`,
  create: (catalog, _folder, name, options) => catalog.createTable(name, options),
  adopt: (catalog, _folder, name) => catalog.loadTable(name),
  position: ({ currentSnapshotId }) => currentSnapshotId,
  selecting: (snapshotId) => ({ snapshotId }),
}
