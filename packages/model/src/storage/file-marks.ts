import { newUuid, type Runtime } from '../runtime.js'

// A file that no version lists may be what a crashed write left, or a user's own. To tell them apart, the UUID
// in the name of every file that we write starts with the same eight digits as the table's: its mark.
const MARK = /^[0-9a-f]{8}(?=-)/
const FILE_NAME =
  /^(?:snap-\d+-\d+-|\d+-|deletion_vector_)?([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:-m?\d+)?(?:-spill|-deletes|-from-[0-9a-f]{16})?\.(?:parquet|puffin|bin|avro|metadata\.json)$/

/** A table's mark. A table without a UUID, as format version 1 allows, has no mark. */
function markOf(tableUuid: string | undefined): string | undefined {
  return MARK.exec(tableUuid?.toLowerCase() ?? '')?.[0]
}

/** A UUID for the names of a table's new files. */
export function newFileUuid(runtime: Runtime, tableUuid: string | undefined): string {
  const uuid = newUuid(runtime)
  return uuid.replace(MARK, (random) => markOf(tableUuid) ?? random)
}

/** Whether a file's name is one that we give to this table's files. */
export function bearsMark(fileName: string, tableUuid: string | undefined): boolean {
  const mark = markOf(tableUuid)
  return mark !== undefined && markIn(fileName) === mark
}

/** The mark in a file's name, if the name has the form that we give. */
export function markIn(fileName: string): string | undefined {
  return FILE_NAME.exec(fileName)?.[1]
}
