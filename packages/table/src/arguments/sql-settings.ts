import { checkOptions } from '@firnlake/model/arguments/checks'
import { invalidArgument } from '@firnlake/model/errors'

/** How a catalog runs SQL. */
export interface SqlSettings {
  /** The most memory that DuckDB uses for all running statements. What does not fit is spilled to disk. */
  readonly memoryBytes?: number
  /** How many threads DuckDB works with. Default: one for each core that the process may use. */
  readonly threads?: number
  /** Where statements, diffs and reverts keep their temporary files. Default: the system's temporary folder. */
  readonly spillFolder?: string
  /** Whether queries may read any file that the process can, as with `read_csv`. Default false. */
  readonly allowFiles?: boolean
  /** Whether SQL that would change anything stored is refused. The other methods can still write. Default false. */
  readonly readOnly?: boolean
}

/** Raises `INVALID_ARGUMENT` for an unknown setting, or for too little memory for DuckDB to start. */
export function checkSqlSettings(settings: SqlSettings): void {
  checkOptions('The option sql', settings, [
    'memoryBytes',
    'threads',
    'spillFolder',
    'allowFiles',
    'readOnly',
  ])
  if ((settings.memoryBytes ?? Infinity) < 2 ** 20)
    throw invalidArgument(
      `SQL needs at least 1 MiB of memory, but got ${settings.memoryBytes} bytes. Write memoryBytes: 512 * 2 ** 20, or --memory 512MiB.`,
    )
}
