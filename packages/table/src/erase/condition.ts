import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { bindFilter } from '@firnlake/model/expression/bind'
import { combine, NEVER, type Predicate, referencedIds } from '@firnlake/model/expression/predicate'
import type { Filter } from '@firnlake/model/expression/sql-template'
import {
  type Column,
  type ColumnPath,
  columnsById,
  findColumn,
  requireColumn,
  withMissingFields,
} from '@firnlake/model/schema/columns'
import type { Field, Schema } from '@firnlake/model/schema/types'
import { formatDatum } from '@firnlake/model/values/json-value'

/** By type. A shorter value, or one such as a date, is as likely to be part of a sentence by chance. */
const MIN_REDACTED_LENGTH: Readonly<Record<string, number>> = { string: 3, int: 5, long: 5, uuid: 0 }

/**
 * An erasure's condition, over all the columns that a table has had. A name means the current column, whatever it used
 * to be called. In a file that lacks that column, it also means a dropped column which last had the name.
 */
export class ErasureCondition {
  /** The table's schemas, newest first. */
  readonly schemas: readonly Pick<Schema, 'fields'>[]
  /** The columns of all those schemas, each with its latest name and type. */
  readonly fields: readonly Field[]
  /** Holds for every row that matches in any file, so it can prune them. */
  readonly predicate: Predicate
  /** A sentence for each dropped column that the condition names, but cannot be applied to. */
  readonly unreached: readonly string[]
  /** For each dropped column that the condition reads, the current column of its name. */
  readonly #successors = new Map<number, number | undefined>()
  readonly #values: RegExp | undefined

  constructor(where: Filter, schemas: readonly Pick<Schema, 'fields'>[]) {
    const [current, nowMs] = [schemas[0]!, Date.now()]
    this.schemas = schemas
    this.fields = schemas.reduce((all, { fields }) => withMissingFields(all, fields), current.fields)
    const droppedIn = (schema: Pick<Schema, 'fields'>, path: ColumnPath): Column | undefined => {
      const old = findColumn(schema, path)?.field
      const last = old && !columnsById(current).has(old.id) && columnsById(this).get(old.id)
      if (!last || last.field.name !== old.name) return undefined
      this.#successors.set(old.id, findColumn(current, path)?.field.id)
      return last
    }

    const [meanings, unreached] = [new Map<string, Predicate>(), new Set<string>()]
    for (const schema of schemas) {
      let dropped: Column | undefined
      const column = (path: ColumnPath): Column => {
        const own = droppedIn(schema, path)
        dropped ??= own
        return (
          own ??
          findColumn(current, path) ??
          schemas.map((each) => droppedIn(each, path)).find(Boolean) ??
          requireColumn(current, path)
        )
      }
      try {
        const meaning = bindFilter(where, { column, nowMs })
        meanings.set(referencedIds(meaning).join(), meaning)
      } catch (error) {
        if (!dropped || !(error instanceof FirnlakeError)) throw error
        unreached.add(
          `A dropped column ${show(dropped.name)} had a type that the condition does not fit, so it was not searched. Erase again with the column cast to a string.`,
        )
      }
    }
    const [primary] = meanings.values()
    if (holdsAlways(primary!))
      throw invalidArgument(
        'The condition of erase holds for every row. To erase them all, drop the table with { purge: true }.',
      )
    this.predicate = combine(
      'or',
      [...meanings.values()].filter((each) => !holdsAlways(each)),
    )
    this.unreached = [...unreached]
    this.#values = wholeWords(decisiveTexts(this.predicate))
  }

  /** Whether `inFile` needs to know which columns a file stores. */
  get readsDroppedColumns(): boolean {
    return this.#successors.size > 0
  }

  /** False if no text `mentions` it. */
  get hasTextValues(): boolean {
    return this.#values !== undefined
  }

  /** What must hold for a row of one file. A test on a column that `applies` turns down holds for no row. */
  inFile(stored: ReadonlySet<number | undefined>, applies: (id: number) => boolean): Predicate {
    return onlyOn(this.predicate, (id) =>
      this.#successors.has(id) ? stored.has(id) && !stored.has(this.#successors.get(id) ?? 0) : applies(id),
    )
  }

  /** Whether text, such as a commit's message, has a value that is enough to make a row match. */
  mentions(text: string): boolean {
    return this.redact(text) !== text
  }

  /** The text without those values. */
  redact(text: string): string {
    return this.#values ? text.replace(this.#values, '…') : text
  }
}

/** A predicate has no NOT, so making some tests fail can only make it match fewer rows. */
function onlyOn(predicate: Predicate, counts: (id: number) => boolean): Predicate {
  if (!('operands' in predicate)) return referencedIds(predicate).every(counts) ? predicate : NEVER
  return combine(
    predicate.kind,
    predicate.operands.map((operand) => onlyOn(operand, counts)),
  )
}

function holdsAlways(predicate: Predicate): boolean {
  if (predicate.kind === 'constant') return predicate.holds
  if (predicate.kind === 'and') return predicate.operands.every(holdsAlways)
  if (predicate.kind !== 'or') return false
  const { operands } = predicate
  const has = (kind: 'isNull' | 'notNull', id: number): boolean =>
    operands.some((each) => each.kind === kind && each.field.id === id)
  return referencedIds(predicate).some((id) => has('isNull', id) && has('notNull', id))
}

function decisiveTexts(predicate: Predicate): string[] {
  if (predicate.kind === 'or') return predicate.operands.flatMap(decisiveTexts)
  if (predicate.kind !== 'in' && (predicate.kind !== 'compare' || predicate.op !== '=')) return []
  const { type } = predicate.field
  return ('values' in predicate ? predicate.values : [predicate.value])
    .map((value) => formatDatum(type, value))
    .filter(({ length }) => length >= (MIN_REDACTED_LENGTH[type.kind] ?? Infinity))
}

function wholeWords(texts: readonly string[]): RegExp | undefined {
  if (texts.length === 0) return undefined
  const escaped = texts
    .toSorted((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'))
  return new RegExp(`(?<![\\p{L}\\p{N}])(?:${escaped.join('|')})(?![\\p{L}\\p{N}])`, 'gu')
}
