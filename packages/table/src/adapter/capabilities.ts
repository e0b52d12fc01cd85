import { FirnlakeError } from '@firnlake/model/errors'

/** The error for a call or option that a Delta Lake table cannot have. */
export function onlyForIceberg(
  what: string,
  table: string,
  remedy = 'Convert it with convertTable to use that',
): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `${what} exists only for Iceberg tables, and ${table} is a Delta Lake table. ${remedy}.`,
    { table },
  )
}
