import type { Catalog } from '@firnlake/catalog/api/catalog'
import { deltaSettings } from '@firnlake/delta/table/settings'
import { checkFunction, checkOptions, detachOptions } from '@firnlake/model/arguments/checks'
import { toTimestampMs } from '@firnlake/model/arguments/versions'
import { publish } from '@firnlake/model/diagnostics'
import { hasCode, invalidArgument, show, throwIfAborted } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import type { TableDescription } from '../adapter/description.js'
import type { UpkeepCounts } from '../adapter/history-upkeep.js'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { HOUR_MS } from '../clean-up/delete-unneeded-files.js'
import { sharingSurveys } from '../clean-up/shared-surveys.js'
import { MAINTAIN_OPTIONS, type MaintainOptions, type MaintainResult, maintainTable } from './maintain.js'

const DEFAULT_INTERVAL_MS = 60_000
/** Closing the catalog does not wake a sleep, so a watch takes short ones. It ends, and lets the process end, within one. */
const NAP_MS = 200

/** How to maintain a catalog. */
export interface MaintainCatalogOptions extends MaintainOptions {
  /** Keeps going until `signal` fires or the catalog is closed, and then resolves. */
  readonly watch?: boolean
  /** The pause between a watch's rounds. Default one minute. */
  readonly intervalMs?: number
  /** Called, and awaited, each time that a table has been tended or has failed. If it throws, the call ends with that error. */
  readonly onTable?: (outcome: TableOutcome) => unknown
  /** Called each time that a watch cannot list the tables. It tries again in the next round. */
  readonly onError?: (error: Error) => unknown
}

/** What became of one table: what `table.maintain` gives, or the error that stopped it. */
export type TableOutcome =
  | (MaintainResult & {
      readonly table: string
      /** False if it needed nothing. */
      readonly changed: boolean
      readonly error?: undefined
    })
  | { readonly table: string; readonly error: Error }

/** What maintaining a catalog came to. */
export interface MaintainCatalogResult {
  /** Whether no table failed. */
  readonly ok: boolean
  /** In the order of `listTables`. After a watch, the last outcome of each table. */
  readonly tables: readonly TableOutcome[]
}

/** A table's last turn. */
interface Turn {
  readonly outcome: TableOutcome
  /** The version that it found, and the time until which that version needs nothing more. Absent after a failure. */
  readonly settled?: { readonly version: string; readonly untilMs: number }
}

/** Maintains every table of a catalog, once or until it is stopped. */
export async function maintainCatalog(
  catalog: Catalog,
  load: (name: string) => Promise<TableAdapter>,
  given: MaintainCatalogOptions,
): Promise<MaintainCatalogResult> {
  const { watch, intervalMs = DEFAULT_INTERVAL_MS, onTable, onError, ...options } = readOptions(given)
  const { runtime } = catalog
  const { signal } = options
  let [names, turns]: [readonly string[], Map<string, Turn>] = [[], new Map()]
  const requireRunning = (): void => {
    throwIfAborted(signal)
    catalog.requireWritable()
  }

  /** Tends a table, unless that cannot be needed. Only what ends the whole call is thrown. */
  const tend = async (name: string): Promise<void> => {
    const startMs = runtime.now()
    let turn: Turn
    try {
      requireRunning()
      const table = await load(name)
      const description = await table.describe()
      const { settled } = turns.get(name) ?? {}
      if (settled?.version === description.metadataLocation && startMs < settled.untilMs) return
      const result = await maintainTable(table, options)
      const counts = countsOf(result)
      const changed = result.optimize.committed || Object.values(counts).some((count) => count > 0)
      if (changed)
        publish('firnlake:upkeep', {
          table: name,
          task: 'maintain',
          durationMs: runtime.now() - startMs,
          counts,
        })
      turn = {
        outcome: { table: name, changed, ...result },
        settled: { version: description.metadataLocation, untilMs: startMs + restMs(description) },
      }
    } catch (error) {
      requireRunning()
      // It has been dropped or renamed since the listing.
      if (hasCode(error, 'TABLE_NOT_FOUND', 'TABLE_REPLACED')) return void turns.delete(name)
      publish('firnlake:upkeep-error', { table: name, task: 'maintain', error })
      turn = { outcome: { table: name, error: error as Error } }
    }
    turns.set(name, turn)
    await onTable?.(turn.outcome)
  }

  const round = async (): Promise<void> => {
    try {
      names = await catalog.listTables()
    } catch (error) {
      if (!watch) throw error
      requireRunning()
      publish('firnlake:upkeep-error', { table: '', task: 'maintain', error })
      return void (await onError?.(error as Error))
    }
    turns = new Map(names.flatMap((name) => (turns.has(name) ? [[name, turns.get(name)!]] : [])))
    const failures: unknown[] = []
    await sharingSurveys(catalog, names, async (name) => {
      if (failures.length === 0) await tend(name).catch((error) => failures.push(error))
    })
    if (failures.length > 0) throw failures[0]
  }

  catalog.requireWritable()
  try {
    requireRunning()
    await round()
    while (watch) {
      for (let leftMs = intervalMs; leftMs > 0; leftMs -= NAP_MS) {
        requireRunning()
        await runtime.sleep(Math.min(leftMs, NAP_MS))
      }
      await round()
    }
  } catch (error) {
    if (!watch || !hasCode(error, 'ABORTED', 'CATALOG_CLOSED')) throw error
  }
  const tables = names.flatMap((name) => turns.get(name)?.outcome ?? [])
  return { ok: tables.every(({ error }) => error === undefined), tables }
}

function readOptions(options: MaintainCatalogOptions): MaintainCatalogOptions {
  checkOptions('maintain', options, [...MAINTAIN_OPTIONS, 'watch', 'intervalMs', 'onTable', 'onError'])
  const { watch, intervalMs, olderThan } = options
  for (const name of ['onTable', 'onError'] as const)
    if (options[name] !== undefined) checkFunction(name, options[name])
  if (intervalMs !== undefined && !(Number.isSafeInteger(intervalMs) && intervalMs >= 1))
    throw invalidArgument(`intervalMs takes a whole number of at least 1, but got ${show(intervalMs)}.`)
  if (intervalMs !== undefined && !watch)
    throw invalidArgument('intervalMs is the pause between the rounds of a watch. Pass { watch: true } too.')
  if (olderThan !== undefined && watch)
    throw invalidArgument(
      "olderThan is a fixed time, so a watch would never expire anything later. Set each table's retention instead.",
    )
  if (olderThan !== undefined) toTimestampMs(olderThan)
  return detachOptions(options)
}

/** How long a table that does not change can be left. Only time can give it more to delete, and no faster than its retention. */
function restMs({ format, properties }: TableDescription): number {
  const retentionMs =
    format === 'delta' ? deltaSettings.fileRetentionMs(properties) : settings.maxSnapshotAgeMs(properties)
  return Math.min(HOUR_MS, retentionMs / 4)
}

function countsOf({ optimize, vacuum, upkeep = {} }: MaintainResult): UpkeepCounts {
  const { removedFiles, removedBytes, addedFiles, addedBytes, removedDeleteFiles } = optimize
  return {
    ...upkeep,
    removedFiles,
    removedBytes,
    addedFiles,
    addedBytes,
    removedDeleteFiles,
    expiredSnapshots: vacuum?.expiredSnapshots.length ?? 0,
    expiredRefs: vacuum?.expiredRefs.length ?? 0,
    deletedFiles: (vacuum?.deletedFiles.length ?? 0) + (upkeep.deletedFiles ?? 0),
    deletedBytes: (vacuum?.deletedBytes ?? 0) + (upkeep.deletedBytes ?? 0),
  }
}
