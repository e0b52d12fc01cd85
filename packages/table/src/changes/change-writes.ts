import { type Batch, byteSize, makeBatch, sideBySide, toRecordBatch } from '@firnlake/data/arrow/column'
import { repeatDatum } from '@firnlake/data/arrow/constant-column'
import { keepRows, project } from '@firnlake/data/arrow/kernels'
import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { findColumn, pruneFields, requireColumn } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import type * as arrow from 'apache-arrow'
import type { WritableVersion } from '../adapter/table-adapter.js'
import { writeInput } from '../write/append.js'
import { changeRows } from '../write/change-rows.js'
import { MergeSource } from '../write/merge-source.js'
import type { WriteOptions } from '../write/options.js'
import { type Changed, mergeInto, NO_ROWS, replacing } from '../write/row-operations.js'
import type { ChangedBatch } from './changes.js'
import type { ConsumedRows } from './consume.js'

/** A commit with more rows than this is read twice, and only its keys are held in memory. */
const MAX_HELD_BYTES = 32 * 1024 * 1024
/** Tells a merge's clauses which of its source rows are deletes. */
const IS_DELETE: Field = { id: -1, name: '_firnlake_is_delete', required: false, type: { kind: 'boolean' } }

type Options = Pick<WriteOptions, 'mergeSchema'>

/** Streams a commit's inserts into new files. Without keys, a delete cannot be applied. */
export async function appendChanges(
  rows: ConsumedRows,
  target: WritableVersion,
  options: Options,
): Promise<Changed> {
  async function* inserts(): AsyncGenerator<arrow.RecordBatch> {
    for await (const { type, batch } of rows.batches()) {
      if (batch.length === 0) continue
      if (type === 'insert') yield toRecordBatch(batch)
      else
        throw new FirnlakeError(
          'MISSING_KEY',
          `The commit from ${rows.table} deletes or updates rows, and ${target.tableName} has no key to find them by. Name the columns that identify a row, as in { on: ['id'] }.`,
          { table: target.tableName },
        )
    }
  }
  const written = await writeInput(inserts(), target, options)
  const insertedRows = written.added.reduce((sum, { recordCount }) => sum + recordCount, 0)
  return { ...written, counts: { ...NO_ROWS, insertedRows } }
}

/** A commit's changes, of which the last for each key counts. Deletes come first, so an update's insert wins. */
export class KeyedChanges {
  /** The key of every changed row, in order. */
  readonly keys: MergeSource
  readonly #rows: ConsumedRows
  readonly #target: WritableVersion
  readonly #on: readonly string[]
  /** The changes, unless they are too large to hold. */
  readonly #held: readonly ChangedBatch[] | undefined

  static async read(
    rows: ConsumedRows,
    target: WritableVersion,
    on: readonly string[],
  ): Promise<KeyedChanges> {
    const { output } = rows.range
    const keyFields = pruneFields(output, new Set(on.map((name) => keyId(rows, name))))
    // A large commit replaces whole rows, which would lose the values of a column that only the target has.
    const mustHold =
      target.schema.fields.some(({ name }) => !findColumn({ fields: output }, [name])) &&
      (await target.plan(ALWAYS, undefined)).tasks.length > 0
    let held: ChangedBatch[] | undefined = []
    async function* keyRows(): AsyncGenerator<arrow.RecordBatch> {
      let bytes = 0
      for await (const change of rows.batches()) {
        bytes += byteSize(change.batch)
        if (bytes > MAX_HELD_BYTES && !mustHold) held = undefined
        held?.push(change)
        yield toRecordBatch(project(change.batch, output, keyFields))
      }
    }
    const keys = await MergeSource.read(keyRows(), keysOnly(target, on), on, false)
    keys.requireKeys()
    return new KeyedChanges(rows, target, on, keys, held)
  }

  private constructor(
    rows: ConsumedRows,
    target: WritableVersion,
    on: readonly string[],
    keys: MergeSource,
    held: readonly ChangedBatch[] | undefined,
  ) {
    this.keys = keys
    this.#rows = rows
    this.#target = target
    this.#on = on
    this.#held = held
  }

  /** Writes the files that apply the changes. */
  apply(options: Options): Promise<Changed> {
    return this.#held ? this.#merge(options) : this.#replace(options)
  }

  async #merge({ mergeSchema }: Options): Promise<Changed> {
    const flagged: arrow.RecordBatch[] = []
    for await (const { type, batch } of this.#lastForEachKey()) {
      const flags = repeatDatum({ kind: 'boolean' }, type === 'delete', batch.length)
      flagged.push(toRecordBatch(sideBySide(batch, makeBatch([IS_DELETE], batch.length, [flags]))))
    }
    if (flagged.length === 0) return { added: [], counts: NO_ROWS }
    const source = await MergeSource.read(flagged, this.#target, this.#on, true)
    const isDelete = `source.${IS_DELETE.name}`
    const merge = {
      mergeSchema,
      whenMatched: [{ where: isDelete, delete: true }, { update: '*' }],
      whenNotMatched: { where: `NOT ${isDelete}`, insert: '*' },
    } as const
    const offered = source.input.fields.filter(({ name }) => name !== IS_DELETE.name)
    return mergeInto(this.#target, source.input, merge, offered, (program, version) =>
      changeRows({ ...program, source }, version, {}),
    )
  }

  /** Deletes the rows that have any of the keys, and streams the inserts into new files. */
  async #replace(options: Options): Promise<Changed> {
    const changes = this.#lastForEachKey()
    async function* inserts(): AsyncGenerator<arrow.RecordBatch> {
      for await (const { type, batch } of changes) if (type === 'insert') yield toRecordBatch(batch)
    }
    const program = { source: this.keys, whenMatched: [{ condition: ALWAYS }], allowsRepeatedKeys: true }
    return replacing(
      await writeInput(inserts(), this.#target, options),
      await changeRows(program, this.#target, {}),
    )
  }

  async *#lastForEachKey(): AsyncGenerator<ChangedBatch> {
    const { firsts } = this.keys
    const lasts = new Int32Array(firsts.length)
    for (let row = 0; row < firsts.length; row++) lasts[firsts[row]!] = row
    let start = 0
    for await (const { type, batch } of this.#held ?? this.#rows.batches()) {
      const isLast = new Uint8Array(batch.length).map((_, at) =>
        Number(lasts[firsts[start + at]!] === start + at),
      )
      start += batch.length
      const kept: Batch = keepRows(batch, isLast)
      if (kept.length > 0) yield { type, batch: kept }
    }
  }
}

function keyId({ range, table }: ConsumedRows, name: string): number {
  const column = findColumn({ fields: range.output }, name)
  if (column) return column.field.id
  throw invalidArgument(
    `The key ${show(name)} is not among the columns that are consumed from ${table}. Add it to select, or name other keys with on.`,
  )
}

/** A version with no columns but the keys, so that a source of keys is not filled up with the others. */
function keysOnly(version: WritableVersion, on: readonly string[]): WritableVersion {
  const ids = new Set(on.map((name) => requireColumn(version.schema, name).field.id))
  return { ...version, schema: { ...version.schema, fields: pruneFields(version.schema.fields, ids) } }
}
