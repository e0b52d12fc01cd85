import { fieldsOf } from '@firnlake/data/arrow/arrow-types'
import { type Batch, validityOf } from '@firnlake/data/arrow/column'
import { datumReader } from '@firnlake/data/arrow/datum-reader'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { childrenOf, type Field } from '@firnlake/model/schema/types'
import { countCodePoints } from '@firnlake/model/values/code-points'

// Spark logs `char(n)` and `varchar(n)` as `string`. The column's metadata holds its whole type in SQL, such as
// `array<varchar(3)>`, and Spark refuses to write longer text, even when it only rewrites a file.

type Column = Batch['children'][number]
type TextTypes = ReadonlyMap<number, { readonly textType?: string }>
type RowCheck = (row: number) => void

const TOKEN = /`(?:[^`]|``)*`|[<>,:]|[^<>,:`(\s][^<>,:`(]*(?:\([^)]*\))?/g
const PARTS: Readonly<Record<string, readonly string[]>> = { array: ['element'], map: ['key', 'value'] }

/** The `char` and `varchar` types within the SQL type of the column at `path`, each with its own path. */
export function* textTypesIn(
  sqlType: string,
  path: readonly string[],
): Generator<[readonly string[], string]> {
  const tokens = (sqlType.match(TOKEN) ?? []).map((token) => token.trim()).reverse()
  function* read(at: readonly string[]): Generator<[readonly string[], string]> {
    const name = tokens.pop()?.toLowerCase() ?? ''
    if (/^(var)?char\(\d+\)$/.test(name)) yield [at, name]
    if (tokens.at(-1) !== '<') return
    for (let index = 0; tokens.length > 0 && tokens.pop() !== '>'; index++) {
      const member = name === 'struct' ? tokens.splice(-2)[1] : PARTS[name]?.[index]
      yield* read([...at, unquoted(member ?? '')])
    }
  }
  yield* read(path)
}

/** A name in Spark's SQL. */
export function quoted(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? name : `\`${name.replaceAll('`', '``')}\``
}

function unquoted(identifier: string): string {
  return identifier.startsWith('`') ? identifier.slice(1, -1).replaceAll('``', '`') : identifier
}

/** Raises `VALUE_OUT_OF_RANGE` for text that is longer than its `char` or `varchar` type allows. */
export function requireTextLimits(batch: Batch, types: TextTypes): void {
  for (const [index, field] of fieldsOf(batch).entries()) {
    const check = checkFor(field, field.name, batch.children[index]!, types)
    for (let row = 0; check && row < batch.length; row++) check(row)
  }
}

/** `undefined` if nothing in the field has a limit. */
function checkFor(field: Field, name: string, column: Column, types: TextTypes): RowCheck | undefined {
  const { kind } = field.type
  const textType = types.get(field.id)?.textType
  const columns = (kind === 'map' ? column.children[0] : column)?.children ?? []
  const checks = textType
    ? [lengthCheck(name, column, textType)]
    : childrenOf(field.type).flatMap(
        (inner, index) =>
          (columns[index] && checkFor(inner, `${name}.${inner.name}`, columns[index], types)) ?? [],
      )
  if (checks.length === 0) return undefined
  const isValid = validityOf(column)
  const offsets: Int32Array | undefined = kind === 'list' || kind === 'map' ? column.valueOffsets : undefined
  return (row) => {
    if (isValid?.(row) === false) return
    for (let at = offsets?.[row] ?? row; at < (offsets?.[row + 1] ?? row + 1); at++)
      for (const check of checks) check(at)
  }
}

function lengthCheck(name: string, column: Column, textType: string): RowCheck {
  const limit = Number(/\d+/.exec(textType))
  const read = datumReader({ kind: 'string' }, column)
  const offsets: Int32Array = column.valueOffsets
  return (row) => {
    if (offsets[row + 1]! - offsets[row]! <= limit || countCodePoints(read(row) as string) <= limit) return
    throw new FirnlakeError(
      'VALUE_OUT_OF_RANGE',
      `Column ${show(name)} is ${textType}, which ${show(read(row))} is too long for. Shorten the value, with an update if the table has it already, or lengthen the column in Spark.`,
      { column: name },
    )
  }
}
