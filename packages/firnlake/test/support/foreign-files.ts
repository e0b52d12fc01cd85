import { inputBatches, writeDataFiles } from '@firnlake/data'
import { currentSchema, dataFolder, partitioningOf, prepareSnapshot, StagedFiles } from '@firnlake/format'
import { newUuid, POSITION_DELETE_FIELDS } from '@firnlake/format/internal'

/**
 * Commits one snapshot as another engine might: `data` rows, `equality` deletes on the columns that they
 * have, `positions` as `{ file_path, pos }` in one file, and planned tasks that are `removed`.
 */
export async function commitForeign(core, { data = [], equality = [], positions = [], removed, summary }) {
  const table = await core.loadTable('db.t')
  const { metadata } = table
  const { runtime } = core
  const files = new StagedFiles(core.storage)
  const target = {
    files,
    folder: dataFolder(metadata),
    newFileName: () => newUuid(runtime),
    partitioning: partitioningOf(metadata),
    properties: { 'write.metadata.metrics.default': 'full' },
  }
  const write = async (rows, fields, kind) =>
    (await writeDataFiles(inputBatches(rows, fields, table.name), target)).map((file) => ({
      ...file,
      ...kind,
    }))

  const { fields } = currentSchema(metadata)
  const keys = fields.filter(({ name }) => equality.some((row) => name in row))
  const added = [
    ...(await write(data, fields, {})),
    ...(await write(equality, keys, { content: 'equality-deletes', equalityIds: keys.map(({ id }) => id) })),
    ...(await write(positions, POSITION_DELETE_FIELDS, { content: 'position-deletes' })),
  ]
  const operation = await prepareSnapshot(table, added, { files, runtime, removed, summary })
  await core.commit(table.name, operation)
  return operation.snapshotId
}
