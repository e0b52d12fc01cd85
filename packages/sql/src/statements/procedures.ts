import { capability } from '@firnlake/table/adapter/capabilities'
import { didYouMean } from '@firnlake/table/arguments/suggest'
import { toSelector } from '@firnlake/table/scan/scan-options'
import type { Rows } from '@firnlake/table/scan/sql-result'
import { adapterOf } from '@firnlake/table/table'
import type { Context } from '../execution/context.js'
import { newName } from '../execution/context.js'
import { registerAt } from '../execution/path-tables.js'
import { resultRow, resultRows } from '../execution/results.js'
import { pathOfText, resolveName } from '../execution/table-names.js'
import { chosenVersion } from '../execution/versions.js'
import { argumentsByName } from '../syntax/arguments.js'
import { invalidStatement } from '../syntax/tokens.js'
import type { Call } from '../syntax/tree.js'
import { toCount } from '../syntax/values.js'
import { addFiles } from './add-files.js'
import { cleanUpRows, rollbackRows } from './maintenance.js'
import { type Arguments, onBranch, onTable, type Procedure } from './procedure.js'
import { rewriteDataFiles, rewriteManifests, rewritePositionDeleteFiles } from './rewrite-procedures.js'
import { erase, revert } from './undo-procedures.js'

/** But for `revert` and `erase`, they are Spark's: https://iceberg.apache.org/docs/latest/spark-procedures/ */
const PROCEDURES: ReadonlyMap<string, Procedure> = new Map(
  Object.entries<Procedure>({
    rollback_to_snapshot: {
      parameters: ['snapshot_id'],
      required: 1,
      run: onTable(async (table, given) =>
        rollbackRows(table, await table.rollbackToSnapshot(given.snapshot_id)),
      ),
    },
    rollback_to_timestamp: {
      parameters: ['timestamp'],
      required: 1,
      run: onTable(async (table, given) =>
        rollbackRows(table, await table.rollbackToTimestamp(given.timestamp)),
      ),
    },
    set_current_snapshot: {
      parameters: ['snapshot_id', 'ref'],
      run: onTable(async (table, { snapshot_id: snapshotId, ref }) => {
        if ((snapshotId === undefined) === (ref === undefined))
          throw invalidStatement('set_current_snapshot takes either snapshot_id or ref')
        return rollbackRows(
          table,
          await (ref === undefined ? table.setCurrentSnapshot(snapshotId) : table.restore({ ref })),
        )
      }),
    },
    cherrypick_snapshot: {
      parameters: ['snapshot_id'],
      required: 1,
      run: onBranch(async ({ table, branch }, given) =>
        rollbackRows(table, await table.cherryPick(given.snapshot_id, { branch })),
      ),
    },
    fast_forward: {
      parameters: ['branch', 'to'],
      required: 2,
      run: onTable(async (table, { branch, to }) => rollbackRows(table, await table.fastForward(branch, to))),
    },
    ancestors_of: { parameters: ['snapshot_id'], run: ancestorsOf },
    expire_snapshots: {
      parameters: ['older_than', 'retain_last', 'dry_run', 'force'],
      run: onTable(async (table, given, { signal, onProgress }) => {
        const { older_than: olderThan, dry_run: dryRun, force } = given
        const retainLast = toCount(given.retain_last)
        return cleanUpRows(
          await table.expireSnapshots({ olderThan, retainLast, dryRun, force, signal, onProgress }),
        )
      }),
    },
    remove_orphan_files: {
      parameters: ['older_than', 'location', 'dry_run', 'force'],
      run: onTable(async (table, given, { signal, onProgress }) => {
        const { older_than: olderThan, location, dry_run: dryRun, force } = given
        if (location !== undefined)
          throw invalidStatement(
            "remove_orphan_files only ever looks in the table's own folder. Leave location out",
          )
        const { deletedFiles } = await table.removeOrphanFiles({
          olderThan,
          dryRun,
          force,
          signal,
          onProgress,
        })
        return resultRows(deletedFiles, { orphan_file_location: ['string', (file) => file] })
      }),
    },
    rewrite_data_files: {
      parameters: ['strategy', 'sort_order', 'options', 'where', 'branch'],
      run: onBranch(rewriteDataFiles),
    },
    rewrite_position_delete_files: {
      parameters: ['options', 'where'],
      run: onBranch(rewritePositionDeleteFiles),
    },
    rewrite_manifests: { parameters: ['use_caching', 'spec_id'], run: onBranch(rewriteManifests) },
    add_files: {
      parameters: ['source_table', 'partition_filter', 'check_duplicate_files', 'parallelism'],
      required: 1,
      run: onBranch(addFiles),
    },
    revert: { parameters: ['commit', 'on', 'dry_run'], required: 1, run: onBranch(revert) },
    erase: { parameters: ['where', 'dry_run'], required: 1, run: onTable(erase) },
    register_table: { parameters: ['metadata_file'], required: 1, run: registerTable },
  }),
)

/** The arguments that are used before they reach the API. */
const TYPES = {
  table: 'string',
  source_table: 'string',
  metadata_file: 'string',
  sort_order: 'string',
  check_duplicate_files: 'boolean',
  use_caching: 'boolean',
} as const

/** A call's procedure, and its arguments by name. They are given by position and then by name. */
export function checkCall({ procedure: name, arguments: list, at }: Call): {
  procedure: Procedure
  given: Arguments
} {
  const procedure = PROCEDURES.get(name)
  if (!procedure)
    throw invalidStatement(
      `there is no procedure ${name}.${didYouMean(name, PROCEDURES.keys())} The procedures are ${[...PROCEDURES.keys()].join(', ')}`,
      at,
    )
  const parameters = ['table', ...procedure.parameters]
  const refuse = (problem: string): never => {
    throw invalidStatement(`${name} ${problem}. Its arguments are ${parameters.join(', ')}`, at)
  }

  const given = argumentsByName(list, parameters, refuse)
  for (const parameter of parameters.slice(0, 1 + (procedure.required ?? 0)))
    if (given.get(parameter) === undefined) refuse(`needs ${parameter}`)
  for (const [parameter, type] of Object.entries(TYPES))
    if (given.get(parameter) !== undefined && typeof given.get(parameter) !== type)
      refuse(`takes ${type === 'string' ? 'text' : 'true or false'} for ${parameter}`)
  return { procedure, given: Object.fromEntries(given) as unknown as Arguments }
}

/** `CALL` */
export function call(statement: Call, context: Context): Promise<Rows> {
  const { procedure, given } = checkCall(statement)
  return procedure.run(given, context)
}

async function ancestorsOf(given: Arguments, context: Context): Promise<Rows> {
  const { table, suffix } = await resolveName(context, pathOfText(given.table))
  const adapter = adapterOf(table)!
  const snapshots = capability(adapter, 'snapshots', 'ancestors_of', 'Use DESCRIBE HISTORY')
  const at = await chosenVersion(table, suffix, undefined)
  const { snapshotId } = await adapter.resolve(toSelector({ snapshotId: given.snapshot_id, ...at }))
  return resultRows(snapshotId === null ? [] : await snapshots.ancestry(snapshotId), {
    snapshot_id: ['long', (each) => each.snapshotId],
    timestamp: ['long', (each) => each.timestampMs],
  })
}

async function registerTable(given: Arguments, context: Context): Promise<Rows> {
  const name = await newName(context, pathOfText(given.table))
  const table = await registerAt(context, name, given.metadata_file)
  const current = (await table.history()).find(({ isCurrent }) => isCurrent)
  const total = (name: string): unknown => current?.summary[name] && BigInt(current.summary[name])
  return resultRow({
    current_snapshot_id: ['long', current?.snapshotId],
    total_records_count: ['long', total('total-records')],
    total_data_files_count: ['long', total('total-data-files')],
  })
}
