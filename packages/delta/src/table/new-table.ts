import { FirnlakeError } from '@firnlake/model/errors'
import { parseTerm } from '@firnlake/model/partition/partition-terms'
import { newUuid } from '@firnlake/model/runtime'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import type { TableDefinition } from '@firnlake/model/schema/table-definition'
import type { Schema } from '@firnlake/model/schema/types'
import type { Metadata } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { type DefiningActions, definitionOf } from './definition.js'
import { requestedFeatures, withProperties } from './evolve-properties.js'
import { validateFields } from './evolve-schema.js'
import { onlyIceberg, protocolFor, withSchema } from './redefine.js'
import type { DeltaSchema } from './schema-reader.js'
import { SchemaWriter } from './schema-writer.js'
import { deltaSettings } from './settings.js'
import { requireValidStatsColumns } from './stats-columns.js'
import { BASE_PROTOCOL } from './table-features.js'

/** The actions that define a new table. With `existing`, which describes adopted files, fields keep their ids. */
export function defineTable(
  place: LogPlace,
  { schema, partitionBy = [], sortBy = [], properties = {} }: TableDefinition,
  existing?: Pick<DeltaSchema, 'facts' | 'lastColumnId'>,
): DefiningActions {
  if (sortBy.length > 0)
    throw onlyIceberg('A sort order', 'Sort a Delta Lake table with optimize({ sortBy })')
  if (schema.identifierFieldIds?.length)
    throw onlyIceberg('A list of identifier fields', 'Name the keys in each upsert')
  const fields = existing ? schema.fields : withIdsAfter(0, schema.fields)
  validateFields(fields)
  const empty: Metadata = {
    id: newUuid(place.runtime),
    format: { provider: 'parquet', options: {} },
    schemaString: '',
    partitionColumns: partitionColumnsOf(partitionBy, { schemaId: 0, fields }),
    createdTime: place.runtime.now(),
    configuration: {},
  }
  const configuration = withProperties({}, properties, [])
  const isMapped = deltaSettings.mappingMode(configuration) !== 'none'
  const writer = new SchemaWriter(existing?.facts ?? new Map(), isMapped, place.runtime)
  if (isMapped && existing) writer.maxColumnId = existing.lastColumnId
  const metadata = withSchema({ ...empty, configuration }, fields, writer)
  const protocol = protocolFor(place, { protocol: BASE_PROTOCOL, metadata }, requestedFeatures(properties))
  requireValidStatsColumns(definitionOf(place, { protocol, metadata }))
  return { metadata, protocol }
}

function partitionColumnsOf(terms: readonly string[], schema: Schema): string[] {
  const names = terms.map((text) => {
    const { column, transform } = parseTerm(text, schema)
    if (transform.kind === 'identity' && column.path.length === 1) return column.name
    throw onlyIceberg(
      `Partitioning by ${text}`,
      'A Delta Lake table is partitioned by whole top-level columns, so add one that holds the value',
    )
  })
  const problem =
    new Set(names).size < names.length
      ? 'A partition column is listed twice. Keep one.'
      : names.length === schema.fields.length &&
        'Delta Lake needs at least one column that the table is not partitioned by. Add one, or leave one out.'
  if (problem) throw new FirnlakeError('INVALID_PARTITION_SPEC', problem)
  return names
}
