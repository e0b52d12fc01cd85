import { isUtf8 } from 'node:buffer'
import { isOwnAppId } from '@firnlake/delta/commit/txn-versions'
import { definitionOf } from '@firnlake/delta/table/definition'
import { rowRulesOf } from '@firnlake/delta/table/writability'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { formatTerm, parseTerm } from '@firnlake/model/partition/partition-terms'
import type { NameMapping } from '@firnlake/model/schema/name-mapping'
import type { Schema } from '@firnlake/model/schema/types'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { TableDescription } from '../adapter/description.js'
import type { Format, TableAdapter, TableVersion } from '../adapter/table-adapter.js'
import { DeltaAdapter } from '../delta/delta-adapter.js'
import type { NewDeltaTable } from '../delta/delta-tables.js'
import { type SharedTask, shareFiles } from './share-files.js'
import { conversionRefuser, REWRITE_FIRST, type RefuseConversion, surveyFiles } from './survey.js'
import { deltaColumns, requireDeltaSchema } from './to-delta.js'
import { icebergColumns } from './to-iceberg.js'

/** How to convert a table. */
export interface ConvertOptions {
  /** The format of the new table. Default: the one that the source does not have. */
  readonly format?: Format
  /** The new table's folder, on the same file system as the source's files. By default it gets a fresh one in the warehouse. */
  readonly location?: string
  readonly signal?: AbortSignal
}

/** The new table, and what `convertTable` reports of it. */
interface Conversion {
  readonly definition: NewDeltaTable
  readonly sharedFiles: number
  readonly sharedBytes: number
  readonly leftBehind: readonly string[]
}

/** Properties that mean something to one format only. */
const OWN_PROPERTIES = /^(delta|commit|write|read|schema|history|gc|encryption|firnlake)\./

/** A table of the other format over a table's files, ready to be created. The source must be pinned to one version. */
export async function planConversion(
  source: TableAdapter,
  { location, signal }: ConvertOptions,
): Promise<Conversion> {
  const toDelta = source.format === 'iceberg'
  const to = toDelta ? 'delta' : 'iceberg'
  const refuse = conversionRefuser(source.name, to)
  const [description, version] = [await source.describe(), await source.resolve({})]
  const { storage, matchesByName } = version
  const schema = { ...version.schema, identifierFieldIds: undefined }
  if (toDelta) requireDeltaSchema(schema, refuse)
  const partitionBy = identityTerms(description, schema, refuse)
  const nameMapping = wholeMapping(source, version, refuse)
  const { tasks } = await version.plan(ALWAYS, signal)
  const shared = tasks.map((task) => sharedTask(task, partitionBy, schema, refuse))
  const sightings = await surveyFiles(
    storage,
    tasks,
    { fields: schema.fields, nameMapping, matchesByName },
    to,
    refuse,
    signal,
  )
  const columns = (toDelta ? deltaColumns : icebergColumns)(schema, sightings, refuse)

  const carried = Object.entries(description.properties).filter(([key]) => !OWN_PROPERTIES.test(key))
  const keepsDeletes = toDelta
    ? ['delta.enableDeletionVectors', 'true']
    : ['write.delete.mode', 'merge-on-read']
  const hasDeletes = tasks.some(({ deletes }) => deletes.length > 0)
  return {
    definition: {
      schema,
      ...columns,
      partitionBy,
      location,
      properties: {
        ...Object.fromEntries(hasDeletes ? [...carried, keepsDeletes] : carried),
        ...columns.properties,
      },
      fill: async (table) => void (await table.write(shareFiles(version, shared, to), { signal })),
    },
    sharedFiles: tasks.length,
    sharedBytes: tasks.reduce((sum, { file }) => sum + file.sizeInBytes, 0),
    leftBehind: [
      ...(description.sortBy.length > 0 ? ['the sort order'] : []),
      ...(version.schema.identifierFieldIds?.length ? ['the identifier fields'] : []),
      ...(toDelta && description.formatVersion >= 3 ? ['row lineage'] : []),
      ...(hasTextLimits(source) ? ['the length limits of char and varchar columns'] : []),
      ...(hasTxns(source, description) ? ['the txn versions of idempotent writes'] : []),
    ],
  }
}

function hasTextLimits(source: TableAdapter): boolean {
  if (!(source instanceof DeltaAdapter)) return false
  return [...definitionOf(source.log, source.operations.pinned!).facts.values()].some(
    ({ textType }) => textType,
  )
}

function hasTxns(source: TableAdapter, { properties }: TableDescription): boolean {
  return source instanceof DeltaAdapter
    ? [...source.operations.pinned!.txns.values()].some(
        ({ appId, version }) => !isOwnAppId(appId) && version >= 0n,
      )
    : Object.keys(properties).some((key) => key.startsWith('firnlake.txn.'))
}

function identityTerms(
  { partitionBy }: TableDescription,
  schema: Schema,
  refuse: RefuseConversion,
): string[] {
  return partitionBy
    .filter((term) => !term.startsWith('void('))
    .map((term) => {
      const { transform, column } = parseTerm(term, schema)
      if (transform.kind === 'identity' && column.path.length === 1) return term
      return refuse(
        `it is partitioned by ${term}, and Delta Lake has only whole top-level columns for that. Drop the partition field first`,
      )
    })
}

/** A name mapping that also has a Delta table's partition columns. Its own scans take those from the log, but Iceberg's read them from the files. */
function wholeMapping(
  source: TableAdapter,
  version: TableVersion,
  refuse: RefuseConversion,
): NameMapping | undefined {
  if (!(source instanceof DeltaAdapter)) return version.nameMapping
  const definition = definitionOf(source.log, source.operations.pinned!)
  const rules = rowRulesOf(definition)
  if (rules.length > 0)
    refuse(`it has ${rules.join(' and ')}, which Iceberg could not enforce. Remove that first`)
  const partitionColumns = definition.partitioning.spec.fields.map(({ sourceId: id }, index) => ({
    id,
    names: [definition.partitionKeys[index]!],
  }))
  return [...definition.nameMapping, ...partitionColumns]
}

function sharedTask(
  task: FileTask,
  partitionBy: readonly string[],
  schema: Schema,
  refuse: RefuseConversion,
): SharedTask {
  const { file, deletes, partitioning } = task
  if (file.format !== 'parquet')
    refuse(`${file.path} is in ${file.format.toUpperCase()} format. ${REWRITE_FIRST}`)
  if (deletes.some((entry) => entry.file.content === 'equality-deletes'))
    refuse('it has equality deletes. Fold them in with optimize() first')
  const values = new Map(
    partitioning.spec.fields.flatMap((field, index) =>
      field.transform.kind === 'identity'
        ? [[formatTerm(field, schema), file.partition[index] ?? null] as const]
        : [],
    ),
  )
  // A file may leave out a column that it was partitioned by, so that value must not be lost either.
  if (values.size !== partitionBy.length || !partitionBy.every((term) => values.has(term)))
    refuse(`${file.path} is from before its partition columns changed. ${REWRITE_FIRST}`)
  // Only Iceberg has such values, so this needs no test of the direction.
  for (const [term, value] of values) {
    if (value === '' || (value instanceof Uint8Array && (value.length === 0 || !isUtf8(value))))
      refuse(
        `its partition column ${term} holds an empty value or bytes that are not UTF-8, which Delta Lake cannot log. Drop the partition field. ${REWRITE_FIRST}`,
      )
  }
  return { task, partition: partitionBy.map((term) => values.get(term)!) }
}
