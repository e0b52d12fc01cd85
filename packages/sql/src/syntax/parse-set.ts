import { checkNote, NOTE_OPTIONS } from '@firnlake/table/adapter/commit-note'
import type { TokenCursor } from './token-cursor.js'
import { invalidStatement } from './tokens.js'
import type { Statement } from './tree.js'
import { readPropertyKey } from './values.js'

/** The one setting of Spark's that changes what a statement here does. */
const OVERWRITE_MODE = 'spark.sql.sources.partitionOverwriteMode'

/** `SET` */
export function parseSet(cursor: TokenCursor): Statement {
  const at = cursor.next
  const key = readPropertyKey(cursor).toLowerCase()
  if (![...NOTE_OPTIONS, OVERWRITE_MODE.toLowerCase()].includes(key))
    throw invalidStatement(
      `the only settings are ${NOTE_OPTIONS.join(', ')} and ${OVERWRITE_MODE}. A table's own are set with ALTER TABLE`,
      at,
    )
  cursor.expect('=')
  if (key !== OVERWRITE_MODE.toLowerCase()) {
    const note = { [key]: cursor.accept('NULL') ? '' : cursor.text(`the ${key}`) }
    checkNote(note)
    return { kind: 'set-note', note }
  }
  const value = cursor.take()
  const mode = String(value.bound?.value ?? value.text).toLowerCase()
  if (mode !== 'static' && mode !== 'dynamic')
    throw invalidStatement(`${OVERWRITE_MODE} is static or dynamic`, value)
  return { kind: 'set-overwrite-mode', mode }
}
