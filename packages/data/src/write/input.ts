import { type Field, FirnlakeError, show } from '@firnlake/format'
import type * as arrow from 'apache-arrow'
import { type AdaptRules, adaptBatch } from '../arrow/adapt.js'
import type { Batch } from '../arrow/column.js'
import { constantColumn } from '../arrow/constant-column.js'
import { BadValue, structBuilder, unknownColumn, type ValueBuilder } from '../rows/value-builder.js'

const BATCH_ROWS = 65_536
const BATCH_BYTES = 8 * 1024 * 1024
const SIZE_CHECK_ROWS = 16

/** Arrow data from any copy of the library, which `instanceof` would not recognise. */
export function isArrowData(value: unknown): value is arrow.Table | arrow.RecordBatch {
  const { schema, getChildAt } = (value ?? {}) as Partial<arrow.Table>
  return typeof getChildAt === 'function' && Array.isArray(schema?.fields)
}

function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.iterator in value && !ArrayBuffer.isView(value)
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value
}

/** An element of an Arrow table iterates over its own members, but is a row all the same. */
function isArrowRow(value: object): value is arrow.StructRow {
  return (
    Symbol.iterator in value &&
    !Array.isArray(value) &&
    typeof (value as arrow.StructRow).toJSON === 'function'
  )
}

/**
 * Turns whatever a user writes (row objects, Arrow, or iterables of either) into checked batches of the
 * fields. A batch may be a view of the input, so it must be copied before the next is asked for.
 */
export async function* inputBatches(
  input: unknown,
  fields: readonly Field[],
  table: string,
): AsyncGenerator<Batch> {
  let rowCount = 0
  let rows: ValueBuilder | undefined
  let heldRows = 0

  const reject = (row: number, path: readonly string[], error: unknown): never => {
    if (!(error instanceof FirnlakeError)) throw error
    const column = path.length > 0 ? path.join('.') : undefined
    const where = column === undefined ? `row ${row}` : `row ${row}, column ${show(column)}`
    throw new FirnlakeError(error.code, `Cannot write to ${table}: ${where}: ${error.message}.`, {
      table,
      row,
      column,
    })
  }

  /** Returns true once the rows held make a full batch. */
  const addRow = (row: unknown): boolean => {
    rows ??= structBuilder(fields, true)
    try {
      rows.add(row)
    } catch (error) {
      if (error instanceof BadValue) reject(rowCount, error.path, error.problem)
      reject(rowCount, [], error)
    }
    rowCount++
    return ++heldRows >= BATCH_ROWS || (heldRows % SIZE_CHECK_ROWS === 0 && rows.byteSize() >= BATCH_BYTES)
  }

  function* releaseRows(): Generator<Batch> {
    const held = rows
    rows = undefined
    heldRows = 0
    if (held) yield held.finish() as Batch
  }

  const rules: AdaptRules = {
    match(wanted, source, place) {
      const names = source.map((field) => field.name)
      const known = new Set(wanted.map((field) => field.name))
      for (const [index, name] of names.entries()) {
        const path = [...place.path.map((field) => field.name), name]
        if (!known.has(name)) reject(rowCount, path, unknownColumn(wanted))
        if (names.indexOf(name) < index)
          reject(rowCount, path, new FirnlakeError('INVALID_VALUE', 'it appears twice; keep one'))
      }
      return wanted.map((field) => names.indexOf(field.name))
    },
    missing: (field, length) => constantColumn(field, field.writeDefault, length),
    reject: (place, index, error) =>
      reject(
        rowCount + place.rowOf(index),
        place.path.map((field) => field.name),
        error,
      ),
  }

  function* arrowBatches(source: arrow.Table | arrow.RecordBatch): Generator<Batch> {
    yield* releaseRows()
    for (const { data } of 'batches' in source ? source.batches : [source]) {
      for (let start = 0; start < data.length; start += BATCH_ROWS) {
        const piece =
          data.length > BATCH_ROWS ? data.slice(start, Math.min(BATCH_ROWS, data.length - start)) : data
        yield adaptBatch(piece, fields, rules)
        rowCount += piece.length
      }
    }
  }

  /** An item of the input is a row, Arrow data, or an array of those. */
  function* itemBatches(item: unknown, isNested: boolean): Generator<Batch> {
    if (isArrowData(item)) yield* arrowBatches(item)
    else if (Array.isArray(item) && !isNested && item.every((inner) => typeof inner === 'object')) {
      for (const inner of item) yield* itemBatches(inner, true)
    } else if (addRow(isIterable(item) && isArrowRow(item) ? item.toJSON() : item)) yield* releaseRows()
  }

  const isPlainRow = (item: unknown): boolean =>
    item != null && Object.getPrototypeOf(item) === Object.prototype

  if (isArrowData(input)) {
    yield* arrowBatches(input)
  } else if (isAsyncIterable(input)) {
    for await (const item of input) {
      if (!isPlainRow(item)) yield* itemBatches(item, false)
      else if (addRow(item)) yield* releaseRows()
    }
  } else if (isIterable(input)) {
    for (const item of input) {
      if (!isPlainRow(item)) yield* itemBatches(item, false)
      else if (addRow(item)) yield* releaseRows()
    }
  } else if (isPlainRow(input)) {
    addRow(input)
  } else {
    throw new FirnlakeError(
      'INVALID_ARGUMENT',
      `Cannot write ${input instanceof Promise ? 'a promise' : show(input)} to ${table}. Pass row objects, an Arrow table or batch, or an iterable of those.`,
      { table },
    )
  }
  yield* releaseRows()
}
