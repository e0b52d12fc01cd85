import { checkOptions } from '@firnlake/model/arguments/checks'
import { invalidArgument, show, throwIfAborted } from '@firnlake/model/errors'
import { capability } from './adapter/capabilities.js'
import type { ManifestInfo, RefInfo, SnapshotInfo, SnapshotLogInfo } from './adapter/metadata-info.js'
import type { FileListing, TableAdapter, VersionSelector } from './adapter/table-adapter.js'
import { describeFile, describePartitions, type FileInfo, type PartitionInfo } from './scan/file-info.js'
import { toSelector, VERSION_OPTIONS, type VersionOptions } from './scan/scan-options.js'
import { dependOnRows } from './transaction/depend-on-rows.js'

const INSPECT_OPTIONS = [...VERSION_OPTIONS, 'nearest', 'signal'] as const

/** Which snapshot to inspect. */
export interface InspectOptions extends VersionOptions {
  readonly signal?: AbortSignal
}

/** A table's metadata as plain data. `files` and `partitions` work on both formats, and the rest on Iceberg. */
export class Inspector {
  readonly #table: TableAdapter

  /** Use `table.inspect`. */
  constructor(table: TableAdapter) {
    this.#table = table
  }

  /** Every retained snapshot, oldest first. */
  async snapshots(): Promise<SnapshotInfo[]> {
    return capability(
      await this.#read(),
      'snapshots',
      'inspect.snapshots',
      'Use history(), or in SQL DESCRIBE HISTORY',
    ).list()
  }

  /** When each snapshot became current, which is what `asOf` goes by. */
  async history(): Promise<SnapshotLogInfo[]> {
    return capability(
      await this.#read(),
      'snapshots',
      'inspect.history',
      'Use history(), or in SQL DESCRIBE HISTORY',
    ).listLog()
  }

  /** Tags and branches, by name. */
  async refs(): Promise<RefInfo[]> {
    return capability(await this.#read(), 'refs', 'inspect.refs').list()
  }

  /** The manifests of a snapshot, by default the current one. */
  async manifests(at: InspectOptions = {}): Promise<ManifestInfo[]> {
    const selector = selectorOf('manifests', at)
    return capability(
      await this.#read(selector),
      'manifests',
      'inspect.manifests',
      'Use inspect.files(), or in SQL the metadata table files',
    ).list(selector)
  }

  /** The data and delete files of a snapshot. With `manifest`, one of its manifests' paths, only those listed there. */
  async files(options: InspectOptions & { readonly manifest?: string } = {}): Promise<FileInfo[]> {
    checkOptions('files', options, [...INSPECT_OPTIONS, 'manifest'])
    const { manifest, ...at } = options
    if (manifest !== undefined && !(await this.manifests(at)).some(({ path }) => path === manifest))
      throw invalidArgument(
        `This snapshot of ${this.#table.name} has no manifest ${show(manifest)}. inspect.manifests() lists those it has.`,
      )
    const { schema, entries } = await this.#listFiles('files', at)
    return entries
      .filter(({ manifestPath }) => manifest === undefined || manifestPath === manifest)
      .map((entry) => describeFile(entry, schema))
  }

  /** The partitions of a snapshot. An unpartitioned table has one, with no fields. */
  async partitions(at: InspectOptions = {}): Promise<PartitionInfo[]> {
    return describePartitions(await this.#listFiles('partitions', at))
  }

  async #listFiles(call: string, at: InspectOptions): Promise<FileListing> {
    const selector = selectorOf(call, at)
    return (await this.#read(selector)).listFiles(selector, at.signal)
  }

  async #read(selector?: VersionSelector): Promise<TableAdapter> {
    await dependOnRows(this.#table, selector)
    return this.#table
  }
}

function selectorOf(call: string, at: InspectOptions): VersionSelector {
  checkOptions(call, at, INSPECT_OPTIONS)
  throwIfAborted(at.signal)
  return toSelector(at)
}
