import { everyField, poolOf } from './fields.js'
import { randomStruct } from './values.js'

/** The field id of the column `id`, which tells rows apart and is never changed. */
export const KEY = 0

/** A table as plain data. Its fields and rows are replaced, never changed in place. */
export class Model {
  fields = [{ id: KEY, name: 'id', type: 'int', required: true, pool: [1, 3, 8, 15, 25, 40] }]
  rows = []
  properties = {}
  /** `{ name, fieldId, transform, width }` for each partition field. */
  partitioning = []
  /** The fields that the table is or ever was partitioned by, and those that it was sorted by. */
  sourceIds = new Set()
  sortedIds = new Set()
  /** `{ position, fields, rows, properties }` for each snapshot id or version that can still be read. */
  versions = []
  /** `{ time, version }`: what was current at some moments. */
  moments = []
  /** Versions by tag. */
  tags = new Map()
  lastId = 0
  #lastKey = 0

  constructor(format) {
    this.format = format
  }

  /** Whether columns are known by id, and so can be renamed and dropped. */
  get hasFieldIds() {
    return this.format === 'iceberg' || 'delta.columnMapping.mode' in this.properties
  }

  newRows(random, least, most) {
    return random.several(least, most, () => ({
      ...randomStruct(random, this.fields),
      [KEY]: ++this.#lastKey,
    }))
  }

  /** Replaces the list that a field is in, given the field's parents. */
  changeSiblings(parents, change) {
    const within = (fields, [parent, ...rest]) =>
      parent
        ? fields.map((field) =>
            field === parent ? { ...field, children: within(field.children, rest) } : field,
          )
        : change(fields)
    this.fields = within(this.fields, parents)
  }

  changeField({ field, parents }, changes) {
    this.changeSiblings(parents, (fields) =>
      fields.map((each) => (each === field ? { ...each, ...changes } : each)),
    )
  }

  /** Gives a field a wider type, and values that only the wider one holds. */
  widen(random, found, type) {
    const more = /long|double/.test(type)
      ? poolOf(random, type)
      : [`-${'9'.repeat(8)}.${'9'.repeat(type.at(-2))}`]
    this.changeField(found, { type, pool: [...found.field.pool, ...more] })
  }

  /** Whether a field, or one inside it, has one of the ids. */
  static holdsAny(field, ids) {
    return everyField([field]).some((found) => ids.has(found.field.id))
  }

  versionAt(position) {
    return this.versions.find((version) => version.position === position)
  }

  /** Notes what the table holds now, at the snapshot id or version that it reports. */
  record(position, time) {
    const { fields, rows, properties } = this
    if (position === null) return
    if (!this.versionAt(position)) this.versions.push({ position, fields, rows, properties })
    this.moments.push({ time, version: this.versionAt(position) })
  }

  /** Forgets the versions that clean-up has not kept. */
  keepOnly(positions) {
    this.versions = this.versions.filter(({ position }) => positions.includes(position))
    this.moments = []
  }
}
