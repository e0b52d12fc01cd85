import { FirnlakeError, messageOf, show } from '@firnlake/model/errors'
import { type Field, isPrimitive } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import type * as arrow from 'apache-arrow'
import type { AdaptRules } from '../arrow/adapt.js'
import { arrowType, FIELD_ID_KEY } from '../arrow/arrow-types.js'
import { makeColumn } from '../arrow/column.js'
import { constantColumn, repeatDatum } from '../arrow/constant-column.js'
import { damagedFile } from '../parquet/parquet-file.js'
import type { ColumnMatching, FileRequest } from './file-request.js'

/** A file column's field id: its own, or else the one that the table maps its name to. */
export function resolveId(
  ownId: number | undefined,
  name: string,
  { nameMapping, matchesByName }: ColumnMatching,
): number | undefined {
  if (ownId !== undefined && !matchesByName) return ownId
  const exact = nameMapping?.find(({ names }) => names.includes(name))
  if (exact || !matchesByName) return exact?.id
  return nameMapping?.find(({ names }) => names.some((each) => each.toLowerCase() === name.toLowerCase()))?.id
}

/** The matching for the fields inside the last of `path`. */
export function matchingAt(
  { nameMapping, matchesByName }: ColumnMatching,
  path: readonly Pick<Field, 'id'>[],
): ColumnMatching {
  return {
    nameMapping: path.reduce((level, field) => level?.find(({ id }) => id === field.id)?.fields, nameMapping),
    matchesByName,
  }
}

/** The error for a file without field ids. Reading it by position or by name could put one column's values under another's name. */
export function unidentifiedColumns(file: string): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The columns of ${file} have no field ids, and its table has no name mapping. Set the table property schema.name-mapping.default.`,
    { file },
  )
}

/**
 * Matches a file's columns by id, and fills a missing field from the partition or else from its default:
 * https://iceberg.apache.org/spec/#column-projection
 */
export function fileRules(request: FileRequest): AdaptRules {
  const { file, partitioning } = request
  const identityValues = new Map<number | undefined, Datum | null>()
  for (const [index, { sourceId, transform }] of (partitioning?.spec.fields ?? []).entries()) {
    if (transform.kind === 'identity') identityValues.set(sourceId, file.partition[index] ?? null)
  }
  const holdsIdentityValue = ({ id, type }: Field): boolean =>
    identityValues.has(id) || (type.kind === 'struct' && type.fields.some(holdsIdentityValue))

  const missing = (field: Field, length: number): arrow.Data => {
    const { id, type } = field
    if (!holdsIdentityValue(field)) return initialValues(field, length)
    if (type.kind === 'struct') {
      return makeColumn(arrowType(type), length, {
        children: type.fields.map((inner) => missing(inner, length)),
      })
    }
    const value = identityValues.get(id) ?? null
    // Partition values have the column's latest type, but a scan of an old snapshot may want the type before it was widened.
    const narrowed = type.kind === 'int' && value !== null ? Number(value) : value
    return repeatDatum(isPrimitive(type) ? type : { kind: 'unknown' }, narrowed, length)
  }

  return {
    match(fields, source, place) {
      const matching = matchingAt(request, place.path)
      const positions = new Map(
        source.map(({ name, metadata }, position) => {
          const ownId = metadata.has(FIELD_ID_KEY) ? Number(metadata.get(FIELD_ID_KEY)) : undefined
          return [resolveId(ownId, name, matching), position]
        }),
      )
      return fields.map((field) => positions.get(field.id) ?? -1)
    },
    missing,
    reject(place, _index, error) {
      if (!(error instanceof FirnlakeError)) throw error
      throw damagedFile(file.path, new MisfitColumn(place.path.map((field) => field.name).join('.'), error))
    },
  }
}

function initialValues(field: Field, length: number): arrow.Data {
  try {
    return constantColumn(field, field.initialDefault, length, 'initialDefault')
  } catch (cause) {
    throw new FirnlakeError(
      'CORRUPT_METADATA',
      `The table's metadata gives column ${show(field.name)} an unusable default: ${messageOf(cause)}. Restore an earlier metadata file, or leave the column out with "select".`,
      { column: field.name, cause },
    )
  }
}

/** Why a file that is sound as Parquet or Avro cannot be read as the table's rows. */
export class MisfitColumn extends Error {
  readonly column: string
  readonly problem: FirnlakeError

  constructor(column: string, problem: FirnlakeError) {
    super(`column ${show(column)} does not fit the table's schema (${problem.message})`)
    this.column = column
    this.problem = problem
  }
}
