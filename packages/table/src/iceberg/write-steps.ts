import { replaceFields } from '@firnlake/format/evolution/evolve-schema'
import { updateProperties } from '@firnlake/format/evolution/evolve-settings'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { NO_CHANGE, type Operation, sameDefinition } from '@firnlake/format/update/operation'
import { stringifyJson } from '@firnlake/model/json'
import {
  extendNameMapping,
  NAME_MAPPING_PROPERTY,
  nameMappingOf,
  nameMappingToJson,
} from '@firnlake/model/schema/name-mapping'
import { schemaToJson } from '@firnlake/model/schema/schema-json'
import type { Field } from '@firnlake/model/schema/types'

// What a write may have to commit before its snapshot, in the same swap.

/** The first commit after an upgrade to version 3 gives every row an id, which rows copied before it would lose. */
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

/** The new files hold the new columns under certain ids, which another commit may have given away. */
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

/** Extends the name mapping, which is how files without field ids are read. */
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
