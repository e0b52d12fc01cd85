import { FirnlakeError, show } from '@firnlake/model/errors'
import { datumFromBytes } from '@firnlake/model/values/binary-value'
import { floorDivide } from '@firnlake/model/values/decimal'
import {
  FIRST_COMMON_SECOND,
  FIRST_GREGORIAN_DAY,
  rebaseDays,
  secondsRebaser,
} from '@firnlake/model/values/hybrid-calendar'
import * as arrow from 'apache-arrow'
import { both, type RowTest, validityOf } from '../arrow/column.js'
import { type Chunk, Converted, type Footer, Physical, type SchemaElement } from './metadata/footer.js'
import { flatten, leavesOf, type SchemaNode } from './parquet-schema.js'

// Spark stored dates and times in Java's hybrid calendar until version 3.0 (3.1 for INT96), and still does in its
// LEGACY rebase modes. The footer's key-value metadata says which calendar a file has.

const VERSION_KEY = 'org.apache.spark.version'
const ZONE_KEY = 'org.apache.spark.timeZone'
const DATE_TIME = { key: 'org.apache.spark.legacyDateTime', before: '3.0.0' }
const INT96 = { key: 'org.apache.spark.legacyINT96', before: '3.1.0' }

type Rows = arrow.Data<arrow.Struct>

/** The leaves of a file that are in Spark's legacy calendar, and may hold a value for which that matters. */
export class LegacyCalendar {
  readonly #path: string
  readonly #leaves: ReadonlySet<SchemaElement>
  readonly #zone: string | undefined
  readonly #rebaseSeconds: ReturnType<typeof secondsRebaser>

  /** `undefined` for a file that reads the same in both calendars. `assumedZone` serves if it names no time zone. */
  static of(
    { path, footer }: { readonly path: string; readonly footer: Footer },
    assumedZone?: string,
  ): LegacyCalendar | undefined {
    const entries = new Map(footer.keyValues?.map(({ key, value }) => [key, value]))
    const version = entries.get(VERSION_KEY)
    if (version === undefined) return undefined
    const leaves = ancientLeaves(footer).filter(({ type }) => {
      const { key, before } = type === Physical.int96 ? INT96 : DATE_TIME
      // Spark compares the versions as text too.
      return version < before || entries.has(key)
    })
    return leaves.length > 0
      ? new LegacyCalendar(path, leaves, entries.get(ZONE_KEY) ?? assumedZone)
      : undefined
  }

  private constructor(path: string, leaves: readonly SchemaElement[], zone: string | undefined) {
    this.#path = path
    this.#leaves = new Set(leaves)
    this.#zone = zone
    this.#rebaseSeconds = zone === undefined ? undefined : secondsRebaser(zone)
  }

  /** Whether some of a column's values may be other than stored, so that its statistics do not bound them. */
  affects(column: SchemaNode): boolean {
    return flatten(column).some((element) => this.#leaves.has(element))
  }

  /** The decoded `columns` in the proleptic Gregorian calendar. The same object if no value changes. */
  rebase(rows: Rows, columns: readonly SchemaNode[]): Rows {
    const leaves = columns.flatMap(leavesOf).values()
    const visit = (column: arrow.Data, isShown: RowTest | undefined): arrow.Data => {
      const isValid = both(isShown, validityOf(column))
      if (!column.type.children?.length) {
        const { element, path } = leaves.next().value!
        return this.#leaves.has(element) ? this.#rebaseLeaf(column, isValid, path[0]!) : column
      }
      const children = column.children.map((child) =>
        visit(child, column.typeId === arrow.Type.Struct ? isValid : undefined),
      )
      return children.every((child, index) => child === column.children[index])
        ? column
        : column.clone(column.type, column.offset, column.length, column.nullCount, undefined, children)
    }
    return columns.some((column) => this.affects(column)) ? (visit(rows, undefined) as Rows) : rows
  }

  #rebaseLeaf(column: arrow.Data, isValid: RowTest | undefined, name: string): arrow.Data {
    const { type, values, offset, length, nullCount, nullBitmap } = column
    const rebase = arrow.DataType.isTimestamp(type) ? this.#timeRebaser(type.unit, name) : rebaseDays
    let rebased: unknown[] | undefined
    for (let row = 0; row < length; row++) {
      const value = !isValid || isValid(row) ? rebase(values[row] as never) : values[row]
      if (value === values[row]) continue
      rebased ??= values.slice(0, length)
      rebased![row] = value
    }
    return rebased
      ? column.clone(type, offset, length, nullCount, [undefined, rebased, nullBitmap] as never)
      : column
  }

  #timeRebaser(unit: arrow.TimeUnit, column: string): (time: bigint) => bigint {
    const perSecond = 1000n ** BigInt(unit)
    const firstCommon = BigInt(FIRST_COMMON_SECOND) * perSecond
    return (time) => {
      if (time >= firstCommon) return time
      if (!this.#rebaseSeconds) throw this.#unknownZone(column)
      const seconds = Number(floorDivide(time, perSecond))
      return time + BigInt(this.#rebaseSeconds(seconds) - seconds) * perSecond
    }
  }

  #unknownZone(column: string): FirnlakeError {
    const zone = this.#zone
      ? `the early history of its time zone ${show(this.#zone)}`
      : "its writer's time zone"
    return new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Column ${show(column)} of ${this.#path} has a time before 1900 in Spark's legacy calendar, which cannot be read without knowing ${zone}. Rewrite the file with Spark 4, running in the writer's time zone, or leave the column out.`,
      { file: this.#path, column },
    )
  }
}

/**
 * The key-value metadata for a file of ours. Where no Spark version is named, Spark goes by its rebase modes, and in
 * all but CORRECTED it shifts or refuses ancient values. The version from which it never does so rules that out.
 */
export function calendarEntries(footer: Pick<Footer, 'schema' | 'rowGroups'>): Footer['keyValues'] {
  return ancientLeaves(footer).length > 0 ? [{ key: VERSION_KEY, value: INT96.before }] : undefined
}

/** The leaves whose statistics allow for a date before 1582-10-15, or a time with a zone before 1900. */
function ancientLeaves({ schema, rowGroups }: Pick<Footer, 'schema' | 'rowGroups'>): SchemaElement[] {
  return schema
    .filter(({ type, childCount }, index) => index > 0 && !childCount && type !== undefined)
    .filter((element, index) => {
      const firstCommon = firstCommonValue(element)
      return (
        firstCommon !== undefined &&
        rowGroups.some(({ columns }) => mayHoldLess(columns[index]!.chunk, firstCommon))
      )
    })
}

/** The stored value from which both calendars agree, if the leaf has a type that Spark rebases. */
function firstCommonValue({ type, logicalType, convertedType }: SchemaElement): number | undefined {
  if (type === Physical.int96) return Infinity
  if (logicalType?.date || convertedType === Converted.date) return FIRST_GREGORIAN_DAY
  const { adjustedToUtc = true, unit } = logicalType?.timestamp ?? {}
  if (!adjustedToUtc) return undefined
  if (unit?.micros || convertedType === Converted.timestampMicros) return FIRST_COMMON_SECOND * 1e6
  return unit?.millis || convertedType === Converted.timestampMillis ? FIRST_COMMON_SECOND * 1e3 : undefined
}

function mayHoldLess({ type, statistics, valueCount }: Chunk, limit: number): boolean {
  if (statistics?.nullCount === valueCount) return false
  const least = type !== Physical.int96 && statistics?.min && datumFromBytes({ kind: 'long' }, statistics.min)
  return typeof least !== 'bigint' || least < limit
}
