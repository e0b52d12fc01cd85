import { throwIfAborted } from '@firnlake/format/internal'
import { checkOptions } from './arguments.js'
import { describeFile, describePartitions, type FileInfo, type PartitionInfo } from './file-info.js'
import { asIceberg } from './iceberg/iceberg-table.js'
import {
  listManifests,
  listRefs,
  listSnapshotLog,
  listSnapshots,
  type ManifestInfo,
  type RefInfo,
  type SnapshotInfo,
  type SnapshotLogInfo,
} from './iceberg/inspect.js'
import { toSelector, VERSION_OPTIONS, type VersionOptions } from './scan-options.js'
import type { TableFormat, VersionSelector } from './table-format.js'

/** Which snapshot to inspect. */
export interface InspectOptions extends VersionOptions {
  readonly signal?: AbortSignal
}

/** A table's metadata as plain data. `files` and `partitions` work on both formats, and the rest on Iceberg. */
export class Inspector {
  readonly #table: TableFormat

  /** Use `table.inspect`. */
  constructor(table: TableFormat) {
    this.#table = table
  }

  /** Every retained snapshot, oldest first. */
  async snapshots(): Promise<SnapshotInfo[]> {
    return listSnapshots(await asIceberg(this.#table, 'inspect.snapshots', 'Use history()').load())
  }

  /** When each snapshot became current, which is what `asOf` goes by. */
  async history(): Promise<SnapshotLogInfo[]> {
    return listSnapshotLog(await asIceberg(this.#table, 'inspect.history', 'Use history()').load())
  }

  /** Tags and branches, by name. */
  async refs(): Promise<RefInfo[]> {
    return listRefs(await asIceberg(this.#table, 'inspect.refs').load())
  }

  /** The manifests of a snapshot, by default the current one. */
  async manifests(at: InspectOptions = {}): Promise<ManifestInfo[]> {
    return listManifests(
      asIceberg(this.#table, 'inspect.manifests', 'Use inspect.files()'),
      selectorOf('manifests', at),
    )
  }

  /** The data and delete files of a snapshot. */
  async files(at: InspectOptions = {}): Promise<FileInfo[]> {
    const { schema, entries } = await this.#table.listFiles(selectorOf('files', at), at.signal)
    return entries.map((entry) => describeFile(entry, schema))
  }

  /** The partitions of a snapshot. An unpartitioned table has one, with no fields. */
  async partitions(at: InspectOptions = {}): Promise<PartitionInfo[]> {
    return describePartitions(await this.#table.listFiles(selectorOf('partitions', at), at.signal))
  }
}

function selectorOf(call: string, at: InspectOptions): VersionSelector {
  checkOptions(call, at, [...VERSION_OPTIONS, 'signal'])
  throwIfAborted(at.signal)
  return toSelector(at)
}
