import type { TableState } from '@firnlake/format/metadata/history'
import { newTableMetadata } from '@firnlake/format/metadata/new-table'
import { currentSchema, defaultSortOrder } from '@firnlake/format/metadata/table-metadata'
import { hasCode } from '@firnlake/model/errors'
import type { JsonObject } from '@firnlake/model/json'
import { partitionSpecToJson } from '@firnlake/model/partition/partition-spec'
import { sortOrderToJson } from '@firnlake/model/partition/sort-order'
import { schemaToJson } from '@firnlake/model/schema/schema-json'
import { toLocation } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { NewTable } from '../api/catalog.js'
import { changeUnknown, tableExists } from '../api/errors.js'
import type { TableName } from '../api/names.js'
import { filledDraft } from '../commit/first-version.js'
import { withStagedFiles } from '../commit/with-staged-files.js'
import { creationToJson } from './change-json.js'
import type { Call } from './rest-client.js'
import type { RestContext } from './rest-commit-target.js'
import { missing } from './rest-namespaces.js'
import { identifierOf, levelsOf } from './routes.js'

/** The body of the request for a table. Building its metadata here checks the definition, and gives it our defaults. */
export function definitionToJson(name: TableName, table: NewTable): JsonObject {
  const { metadata } = newTableMetadata(table, { tableUuid: '', location: '', timestampMs: 0 })
  const order = defaultSortOrder(metadata)
  return {
    name: identifierOf(name).name,
    location: table.location && toLocation(table.location),
    schema: schemaToJson(currentSchema(metadata)),
    'partition-spec': partitionSpecToJson(metadata.partitionSpecs[0]!),
    'write-order': order.fields.length > 0 ? sortOrderToJson(order) : undefined,
    'stage-create': table.fill !== undefined,
    properties: { ...metadata.properties, 'format-version': String(metadata.formatVersion) },
  }
}

/** The meaning of a 409 for a call that needs a free name. Some servers also answer so to a property or a location. */
export function taken(name: TableName): Call['meanings'] {
  return { 409: (type, refusal) => (/exist|commit|conflict|^$/i.test(type) ? tableExists(name) : refusal) }
}

/** Sends a request that creates, stages or registers a table. The server chooses the ids, so its answer is the table. */
export async function addTable(
  { client, tables }: RestContext,
  name: TableName,
  route: 'tables' | 'register',
  body: JsonObject,
): Promise<TableState> {
  const levels = levelsOf(name.namespace)
  const path = client.routes.namespace(levels, route)
  const meanings = { ...missing(levels), ...taken(name) }
  return tables.accept(name, await client.send({ method: 'POST', path, body, meanings }))
}

/** Writes to a table that the server has staged, and makes it appear with that done, or not at all. */
export async function fillStagedTable(
  { client, tables, storage, runtime }: RestContext,
  name: TableName,
  empty: TableState,
  fill: NonNullable<NewTable['fill']>,
): Promise<TableState> {
  const recovered = await withStagedFiles(storage, async (files) => {
    const body = {
      identifier: identifierOf(name),
      ...creationToJson(await filledDraft(empty, fill, files, runtime)),
    }
    await StagedFiles.flush([files])
    const meanings = { ...missing(levelsOf(name.namespace)), ...taken(name) }
    try {
      await client.send({ method: 'POST', path: client.routes.table(name), body, meanings })
      return undefined
    } catch (error) {
      const found = await tables.load(name).catch(() => undefined)
      if (found && found.metadata.tableUuid === empty.metadata.tableUuid) return found
      // If a proxy repeated the request, the table that has the name is ours.
      throw !found && hasCode(error, 'TABLE_EXISTS') ? changeUnknown(error) : error
    }
  })
  return recovered ?? tables.load(name)
}
