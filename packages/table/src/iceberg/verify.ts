import { isDeepStrictEqual } from 'node:util'
import { checkContentFile } from '@firnlake/data/read/check-file'
import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import { countEntries } from '@firnlake/format/manifest/manifest-writer'
import { memoryHistory, type TableState, wholeHistory } from '@firnlake/format/metadata/history'
import { tableMetadataToJson } from '@firnlake/format/metadata/metadata-json'
import { type Snapshot, snapshotRefToJson, snapshotToJson } from '@firnlake/format/metadata/snapshot'
import { statisticsFiles } from '@firnlake/format/metadata/statistics-files'
import { walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import { ticker } from '@firnlake/model/arguments/progress'
import { hasCode, show, throwIfAborted } from '@firnlake/model/errors'
import { fileKey } from '@firnlake/model/files/content-file'
import { stringifyJson } from '@firnlake/model/json'
import {
  problemOf,
  type VerifyOptions,
  type VerifyProblem,
  type VerifyResult,
} from '../adapter/verification.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { readWholeTable, stillHas, type WholeTable } from './needed-files.js'

/** Checks that every retained snapshot is whole, and that the catalog's index agrees with the metadata file. */
export async function verifyTable(table: IcebergAdapter, options: VerifyOptions): Promise<VerifyResult> {
  const { storage } = table.operations
  const whole = await readWholeTable(table)
  const { metadata, history } = whole
  const problems = (await checkMetadata(whole)).map(
    (message): VerifyProblem => ({ message, file: whole.state.metadataLocation, snapshotId: null }),
  )
  const report = (error: unknown, file: string, snapshot?: Snapshot): void => {
    problems.push({ ...problemOf(error, file), snapshotId: snapshot?.snapshotId ?? null })
  }

  const checked = new Set<string>()
  const tick = ticker(options, 'checking', history.snapshots.length)
  await walkSnapshots(storage, metadata, history.snapshots.toReversed(), {
    signal: options.signal,
    onError: (error, snapshot) => report(error, snapshot.manifestList ?? '', snapshot),
    onSnapshot(snapshot, manifests) {
      tick()
      const file = snapshot.manifestList ?? whole.state.metadataLocation
      for (const message of checkTotals(snapshot, manifests))
        problems.push({ message, file, snapshotId: snapshot.snapshotId })
    },
    async onManifest(manifest, entries, snapshot) {
      checked.add(manifest.path)
      const counts = countEntries(entries)
      const [name] =
        Object.entries(manifest.counts).find(
          ([key, count]) => count !== undefined && count !== counts[key as keyof typeof counts],
        ) ?? []
      if (name)
        problems.push({
          message: `The manifest ${manifest.path} does not have the ${name} that its list records.`,
          file: manifest.path,
          snapshotId: snapshot.snapshotId,
        })
      for (const { status, file } of entries) {
        throwIfAborted(options.signal)
        if (status === 'deleted' || checked.size === checked.add(fileKey(file)).size) continue
        await checkContentFile(storage, file, options.deep === true).catch((error) =>
          report(error, file.path, snapshot),
        )
      }
    },
  })
  for (const path of new Set(statisticsFiles(whole.file))) {
    await storage.stat(path).catch(async (error) => {
      if (statisticsFiles((await readWholeTable(table)).file).includes(path)) report(error, path)
    })
  }

  const latest = await table.load()
  const snapshots = new Map(history.snapshots.map((each) => [each.snapshotId, each]))
  const lasting: VerifyProblem[] = []
  for (const problem of problems)
    if (problem.snapshotId === null || (await stillHas(latest, snapshots.get(problem.snapshotId)!)))
      lasting.push(problem)
  return {
    ok: lasting.length === 0,
    problems: lasting,
    checkedSnapshots: history.snapshots.length,
    checkedFiles: checked.size,
  }
}

async function checkMetadata({ state, metadata, history }: WholeTable): Promise<string[]> {
  const spelling = async (each: TableState): Promise<unknown[]> => {
    const { snapshots, log, refs } = await wholeHistory(each)
    // The index keeps parents and times apart from the snapshots, and rollbacks go by those.
    const head = metadata.currentSnapshotId
    const line = head === undefined ? [] : await each.history.ancestry(head)
    return [
      stringifyJson(tableMetadataToJson(each.metadata)),
      snapshots.map((snapshot) => stringifyJson(snapshotToJson(snapshot))),
      [log, line].map((list) => list.map(({ snapshotId, timestampMs }) => [snapshotId, timestampMs])),
      new Map(Array.from(refs, ([name, ref]) => [name, stringifyJson(snapshotRefToJson(ref))])),
    ]
  }
  const filed = await spelling({ ...state, metadata, history: memoryHistory(history) })
  const indexed = await spelling(state).catch((error) => {
    // Failing to ask the index is no evidence against it.
    if (hasCode(error, 'CATALOG_FAILED', 'STORAGE_FAILED')) throw error
    // After a later commit, the index reads this version from its metadata file, which may have been deleted since.
    return hasCode(error, 'FILE_NOT_FOUND') ? filed : undefined
  })
  const agrees = isDeepStrictEqual(indexed, filed)
  const ids = new Set(history.snapshots.map(({ snapshotId }) => snapshotId))
  return [
    ...(agrees
      ? []
      : [
          `The catalog's index of ${state.name} disagrees with its metadata file. Run DROP TABLE firnlake_index on the catalog file, and open it again.`,
        ]),
    ...[...history.refs].flatMap(([name, { snapshotId }]) =>
      ids.has(snapshotId)
        ? []
        : `The ref ${show(name)} points at snapshot ${snapshotId}, which does not exist. Drop the ref.`,
    ),
  ]
}

/**
 * Compares a summary's totals with its manifests' counts, where both are recorded.
 * https://iceberg.apache.org/spec/#optional-snapshot-summary-fields
 */
function checkTotals({ snapshotId, summary = {} }: Snapshot, manifests: readonly ManifestFile[]): string[] {
  const live = (kind: ManifestFile['content'], unit: 'Files' | 'Rows'): number =>
    manifests
      .filter(({ content }) => content === kind)
      .reduce(
        (sum, { counts }) =>
          sum + (counts[`added${unit}`] ?? Number.NaN) + (counts[`existing${unit}`] ?? Number.NaN),
        0,
      )
  return Object.entries({
    'total-data-files': live('data', 'Files'),
    'total-records': live('data', 'Rows'),
    'total-delete-files': live('deletes', 'Files'),
  }).flatMap(([key, actual]) =>
    Math.abs(Number(summary[key]) - actual) > 0
      ? `Snapshot ${snapshotId} has ${key} of ${summary[key]}, but its manifests list ${actual}.`
      : [],
  )
}
