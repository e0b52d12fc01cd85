import { readArguments } from './arguments.js'
import type { TokenCursor } from './token-cursor.js'
import type { Call, Optimize, Path, Restore, Vacuum } from './tree.js'
import { readDuration } from './values.js'
import { readVersionClause } from './versions.js'

/** `RESTORE [TABLE] … [TO] VERSION AS OF` or `TIMESTAMP AS OF` */
export function parseRestore(cursor: TokenCursor): Restore {
  const table = readTable(cursor)
  cursor.accept('TO')
  const version = readVersionClause(cursor) ?? cursor.fail('VERSION AS OF or TIMESTAMP AS OF')
  return { kind: 'restore', table, version }
}

/** `OPTIMIZE … [WHERE …] [ZORDER BY …]` */
export function parseOptimize(cursor: TokenCursor): Optimize {
  return {
    kind: 'optimize',
    table: readTable(cursor),
    where: cursor.accept('WHERE') && cursor.until('a condition', 'ZORDER BY'),
    zOrderBy: cursor.accept('ZORDER BY') && cursor.looseList(() => cursor.path("a column's name").join('.')),
  }
}

/** `VACUUM … [RETAIN n HOURS] [DRY RUN] [FORCE]` */
export function parseVacuum(cursor: TokenCursor): Vacuum {
  const table = readTable(cursor)
  const retain = cursor.accept('RETAIN') && readDuration(cursor)
  const flags = [cursor.accept('DRY RUN', 'FORCE'), cursor.accept('DRY RUN', 'FORCE')]
  return { kind: 'vacuum', table, retain, dryRun: flags.includes('DRY RUN'), force: flags.includes('FORCE') }
}

/** `CALL [catalog.][system.]procedure(…)` */
export function parseCall(cursor: TokenCursor): Call {
  const at = cursor.next!
  const procedure = cursor.path("a procedure's name").at(-1)!.toLowerCase()
  return {
    kind: 'call',
    procedure,
    at,
    arguments: readArguments(cursor, procedure === 'erase' ? 1 : undefined),
  }
}

/** A table's name, or a Delta table's folder as text, as in `VACUUM '/data/events'`. */
export function readNameOrFolder(cursor: TokenCursor): Path {
  return cursor.next?.kind === 'string' ? folderAsName(cursor.take().text) : cursor.path("a table's name")
}

/** The name delta.`folder`. Without a slash, that would be a table in a namespace called `delta`. */
export function folderAsName(folder: string): Path {
  return ['delta', /[\\/]/.test(folder) ? folder : `./${folder}`]
}

function readTable(cursor: TokenCursor): Path {
  cursor.accept('TABLE')
  return readNameOrFolder(cursor)
}
