import { adoptParquetFile } from '@firnlake/data'
import { ALWAYS, canonicalLocation, FirnlakeError, mapConcurrently, toLocation } from '@firnlake/format'
import type { FileWork } from '../table-format.js'

/** The work of taking existing Parquet files into a table, where they are. */
export function addFilesWork(paths: readonly string[]): FileWork {
  return {
    canRunAgain: true,
    async run(version) {
      const { storage, schema, target, tableName } = version
      const locations = paths.map(toLocation)
      const { tasks } = await version.plan(ALWAYS, target.signal)
      const listed = new Set(tasks.map(({ file }) => canonicalLocation(file.path)))
      const own = new Set<string>()
      for (const file of locations.map(canonicalLocation)) {
        if (listed.has(file) || own.has(file)) {
          const problem = own.has(file) ? 'is given twice' : `is in ${tableName} already`
          throw new FirnlakeError(
            'INVALID_ARGUMENT',
            `The file ${file} ${problem}, and its rows would be doubled. Leave it out.`,
            { table: tableName, file },
          )
        }
        own.add(file)
      }

      const adopted = await mapConcurrently(locations, 4, (location) =>
        adoptParquetFile(location, { ...target, storage, fields: schema.fields }),
      )
      const withRows = adopted.filter(({ file }) => file.recordCount > 0)
      for (const { file } of withRows) target.files.borrow(file.path)
      return {
        added: withRows.map(({ file }) => file),
        mappedFields: withRows.map(({ mappedFields }) => mappedFields).filter(({ length }) => length > 0),
        dependency: { files: [], isRelevant: ({ path }) => own.has(canonicalLocation(path)) },
      }
    },
  }
}
