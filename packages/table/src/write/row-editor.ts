import { type Batch, byteSize, sideBySide } from '@firnlake/data/arrow/column'
import { project, rowsWhere, take } from '@firnlake/data/arrow/kernels'
import { sameRows } from '@firnlake/data/arrow/row-identity'
import { STEP_BYTES, stepsOver } from '@firnlake/data/arrow/sizes'
import { type Assignment, assign, type InputRows } from '@firnlake/data/compute/assignments'
import { type Rejection, rejectionFor } from '@firnlake/data/write/input-rules'
import { LAST_UPDATED_COLUMN } from '@firnlake/model/schema/metadata-columns'
import type { Field } from '@firnlake/model/schema/types'
import type { WritableVersion } from '../adapter/table-adapter.js'
import type { Clause, RowProgram } from './clauses.js'
import { firstClauses, type Hits, targetClauses } from './probe.js'

/** The outcomes for a row that gets no new version. */
export const DELETED = -1
export const UNCHANGED = -2

/** A clause is first applied to this many rows, to learn how large its new rows are: `set` may make them huge. */
const TRIAL_ROWS = 16

/** The result of applying clauses to some of the table's rows. */
interface Edited {
  /** The new versions of the rows that were updated. */
  readonly rows: readonly Batch[]
  /** For each old row, where its new version is among those, or `DELETED` or `UNCHANGED`. */
  readonly outcomes: Int32Array
}

/** Computes the new rows of a program. */
export class RowEditor {
  /** The table's fields, and the lineage that its rows carry. */
  readonly fields: readonly Field[]
  /** Whether every update sets every column without reading any, so that old values matter only for comparing. */
  readonly replacesWholeRows: boolean
  readonly #program: RowProgram
  readonly #version: WritableVersion
  readonly #clauses: readonly Clause[]
  readonly #reject: Rejection
  /** The mean bytes of the rows that a clause's assignments last gave. */
  readonly #rowBytes = new Map<readonly Assignment[], number>()

  constructor(program: RowProgram, version: WritableVersion) {
    const { schema, lineage, tableName } = version
    this.fields = lineage.length > 0 ? [...schema.fields, ...lineage] : schema.fields
    this.#program = program
    this.#version = version
    this.#clauses = targetClauses(program)
    this.#reject = rejectionFor(tableName)
    const replacesAll = (assignments: readonly Assignment[]): boolean =>
      assignments.filter(({ column }) => column.path.length === 1).length === schema.fields.length &&
      assignments.every(({ reads }) => reads.every(({ id }) => id < 0))
    this.replacesWholeRows = this.#clauses.every(
      ({ assignments }) => !assignments || replacesAll(assignments),
    )
  }

  /** Whether any of these hits is an update. */
  updates({ clauses }: Hits): boolean {
    return clauses.some((clause) => this.#clauses[clause]!.assignments)
  }

  /** Cuts hits into the spans to give to `edit`, one after another, so that each span's new rows fit in memory. */
  steps({ clauses, sourceRows }: Omit<Hits, 'positions'>): Iterable<readonly [start: number, end: number]> {
    return stepsOver(clauses.length, (hit) =>
      this.#expectedBytes(this.#clauses[clauses[hit]!]!.assignments, sourceRows[hit]!),
    )
  }

  /** Applies each old row's clause. With `compares`, a row that an update leaves as it was gets no new version. */
  edit(old: Batch, { clauses, sourceRows }: Omit<Hits, 'positions'>, compares: boolean): Edited {
    const outcomes = new Int32Array(old.length).fill(DELETED)
    const rows: Batch[] = []
    let count = 0
    for (const [index, { assignments }] of this.#clauses.entries()) {
      const chosen = rowsWhere(old.length, (row) => clauses[row] === index)
      if (!assignments || chosen.length === 0) continue
      const before = take(old, chosen)
      const matches = chosen.map((row) => sourceRows[row]!)
      const after = this.#updated(before, assignments, matches)
      const { fields } = this.#version.schema
      const isSame = compares
        ? sameRows(project(before, this.fields, fields), project(after, this.fields, fields))
        : undefined
      for (const [at, row] of chosen.entries()) outcomes[row] = isSame?.(at, at) ? UNCHANGED : count++
      const changed = rowsWhere(chosen.length, (at) => outcomes[chosen[at]!] !== UNCHANGED)
      rows.push(take(after, changed))
    }
    return { rows, outcomes }
  }

  /** The rows to insert, given which of the source's keys the table has. */
  *inserts(matched: Uint8Array): Generator<Batch> {
    const { source, whenNotMatched = [] } = this.#program
    if (!source) return
    const { firsts } = source
    const unmatched = matched.map((_, row) => 1 - matched[firsts[row]!]!)
    const chosen = new Int32Array(source.length)
    for (const { batch, start } of source.rows.chunks)
      chosen.set(firstClauses(whenNotMatched, batch, unmatched.subarray(start, start + batch.length)), start)
    for (const [index, { assignments = [] }] of whenNotMatched.entries()) {
      const all = rowsWhere(source.length, (row) => chosen[row] === index)
      if (all.length === 0) continue
      for (const [start, end] of stepsOver(all.length, (at) => this.#expectedBytes(assignments, all[at]!))) {
        const sourceRows = all.subarray(start, end)
        yield this.#assign(assignments, { batch: source.rows.take(sourceRows), sourceRows }, undefined)
      }
    }
  }

  #expectedBytes(assignments: readonly Assignment[] | undefined, sourceRow: number): number {
    if (!assignments) return 0
    const rowBytes = this.#rowBytes.get(assignments) ?? STEP_BYTES / TRIAL_ROWS
    return Math.max(rowBytes, this.#program.source?.rows.bytesOf(sourceRow) ?? 0)
  }

  #assign(assignments: readonly Assignment[], rows: InputRows, kept: Batch | undefined): Batch {
    const assigned = assign(this.fields, assignments, rows, kept, this.#reject)
    this.#rowBytes.set(assignments, byteSize(assigned) / assigned.length)
    return assigned
  }

  #updated(old: Batch, assignments: readonly Assignment[], sourceRows: Int32Array): Batch {
    const { source } = this.#program
    const rows = { batch: source ? sideBySide(old, source.rows.take(sourceRows)) : old, sourceRows }
    // An updated row keeps its id, and inherits the commit's sequence number by holding null for it.
    // https://iceberg.apache.org/spec/#row-lineage-assignment
    const kept = this.fields.filter(({ id }) => id !== LAST_UPDATED_COLUMN.id)
    return this.#assign(assignments, rows, project(old, this.fields, kept))
  }
}
