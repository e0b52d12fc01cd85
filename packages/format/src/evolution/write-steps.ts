import { stringifyJson } from '@firnlake/model/json'
import {
  extendNameMapping,
  NAME_MAPPING_PROPERTY,
  nameMappingOf,
  nameMappingToJson,
} from '@firnlake/model/schema/name-mapping'
import { schemaToJson } from '@firnlake/model/schema/schema-json'
import type { Field } from '@firnlake/model/schema/types'
import type { TableState } from '../metadata/history.js'
import type { Snapshot } from '../metadata/snapshot.js'
import { absoluteFolders, currentSchema } from '../metadata/table-metadata.js'
import { NO_CHANGE, type Operation, sameDefinition } from '../update/operation.js'
import { replaceFields } from './evolve-schema.js'
import { updateProperties } from './evolve-settings.js'

// What a write may have to commit before its snapshot, in the same swap.

/**
 * The first commit after an upgrade to format version 3 gives every row an id. If it lands during a rewrite, the copies would lose theirs.
 * https://iceberg.apache.org/spec/#row-lineage-for-upgraded-tables
 */
export function requireStillUnnumbered(
  { metadata }: TableState,
  ref: string,
  head: Snapshot | undefined,
): Operation | undefined {
  if (metadata.formatVersion < 3 || !head || head.firstRowId !== undefined) return undefined
  const { snapshotId } = head
  return {
    plan: async () => ({ updates: [], requirements: [{ type: 'assert-ref-snapshot-id', ref, snapshotId }] }),
  }
}

/** Adds the columns that a write brought. Its files already use their field ids, so it conflicts if another commit has assigned those. */
export function addColumns({ metadata: read }: TableState, fields: readonly Field[]): Operation {
  const spelling = (each: readonly Field[]): string =>
    stringifyJson(schemaToJson({ schemaId: 0, fields: each }))
  return {
    async plan({ metadata }) {
      if (spelling(currentSchema(metadata).fields) === spelling(fields)) return NO_CHANGE
      if (metadata.currentSchemaId === read.currentSchemaId && metadata.lastColumnId === read.lastColumnId)
        return replaceFields(metadata, fields)
      // The definition has moved on, so this conflicts and the work runs again.
      return sameDefinition(read)
    },
  }
}

/**
 * Extends the name mapping, by which files without field ids are read.
 * https://iceberg.apache.org/spec/#column-projection
 */
export function mapNames(fieldsByFile: readonly (readonly Field[])[]): Operation {
  return {
    plan(table, attempt) {
      const mapping = fieldsByFile.reduce(extendNameMapping, nameMappingOf(table.metadata.properties) ?? [])
      return updateProperties(
        { [NAME_MAPPING_PROPERTY]: stringifyJson(nameMappingToJson(mapping)) },
        [],
      ).plan(table, attempt)
    },
  }
}

/** Spells out a relative `write.data.path` and its like, so that other engines write where we do. */
export function makeFoldersAbsolute(start: TableState): Operation | undefined {
  const wanted = ({ metadata }: TableState): Record<string, string> =>
    absoluteFolders(metadata.properties, metadata.location)
  if (Object.keys(wanted(start)).length === 0) return undefined
  return { plan: (table, attempt) => updateProperties(wanted(table), []).plan(table, attempt) }
}
