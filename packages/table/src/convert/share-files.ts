import { withoutMisleadingBounds } from '@firnlake/data/parquet/file-metrics'
import { countBefore } from '@firnlake/data/read/positions'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { newFilePath } from '@firnlake/data/write/write-target'
import { throwIfAborted } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { type ContentFile, renumbering } from '@firnlake/model/files/content-file'
import type { Partition } from '@firnlake/model/partition/partition-spec'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { FileWork, Format, TableVersion } from '../adapter/table-adapter.js'

/** A data file to share, and its partition in the new table. */
export interface SharedTask {
  readonly task: FileTask
  readonly partition: Partition
}

/**
 * The work of giving a new table the source's data files. Each is hard-linked into the new table's folder, so a vacuum
 * of either table, by any engine, deletes only that table's link. Deletes are written anew.
 */
export function shareFiles(source: TableVersion, shared: readonly SharedTask[], to: Format): FileWork {
  return {
    call: { name: 'convert' },
    canRunAgain: false,
    async run({ schema, target, deleteWriter }) {
      const { partitioning } = target
      const renumbered = renumbering(source.schema.fields, schema.fields)
      const reader = new DataFileReader({ ...source, output: [], predicate: ALWAYS })
      const deletes = deleteWriter()
      const added: ContentFile[] = []
      const counts = { insertedRows: 0, updatedRows: 0, deletedRows: 0 }
      for (const { task, partition } of shared) {
        throwIfAborted(target.signal)
        const { format, recordCount, metrics: logged, splitOffsets } = renumbered(task.file)
        const metrics = to === 'iceberg' ? withoutMisleadingBounds(logged, schema.fields) : logged
        const path = newFilePath(target, partitioning, partition, '.parquet')
        await target.files.link(task.file.path, path)
        const { size: sizeInBytes } = await source.storage.stat(task.file.path)
        const kept = { format, recordCount, sizeInBytes, metrics, splitOffsets }
        const file: ContentFile = {
          content: 'data',
          path,
          specId: partitioning.spec.specId,
          partition,
          ...kept,
        }
        added.push(file)
        const positions = await reader.deletedPositions(task)
        counts.insertedRows += recordCount - countBefore(positions, recordCount)
        if (positions.length > 0) await deletes!.add({ file, partitioning }, positions)
      }
      return { added: [...added, ...((await deletes?.finish()) ?? [])], counts }
    },
  }
}
