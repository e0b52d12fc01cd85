import { type Batch, sideBySide } from '@firnlake/data/arrow/column'
import { rowsWhere, setRows, take } from '@firnlake/data/arrow/kernels'
import { stepsOver } from '@firnlake/data/arrow/sizes'
import { matchingRows } from '@firnlake/data/read/filter'
import { joinLists } from '@firnlake/data/read/positions'
import { DataFileReader, type MaskedBatch } from '@firnlake/data/read/read-data-file'
import { ALWAYS, combine, NEVER, type Predicate, referencedIds } from '@firnlake/model/expression/predicate'
import { pruneFields } from '@firnlake/model/schema/columns'
import { METADATA_COLUMNS } from '@firnlake/model/schema/metadata-columns'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { WritableVersion } from '../adapter/table-adapter.js'
import type { Clause, RowProgram } from './clauses.js'

/** The rows of one data file that some clause applies to, in three lists of one length. */
export interface Hits {
  /** Ascending. */
  readonly positions: Int32Array
  /** Positions in `targetClauses`. */
  readonly clauses: Int32Array
  /** The matching source row, or -1. */
  readonly sourceRows: Int32Array
}

/** What probing a file found. */
export interface ProbedFile extends Hits {
  readonly task: FileTask
  /** Whether every live row is known to be among the hits. */
  readonly isWholeFile: boolean
}

/** The clauses that apply to the table's rows. */
export function targetClauses({ whenMatched = [], whenNotMatchedBySource = [] }: RowProgram): Clause[] {
  return [...whenMatched, ...whenNotMatchedBySource]
}

/** For each row that is set in `among`, the first clause whose condition holds. Otherwise -1. */
export function firstClauses(clauses: readonly Clause[], batch: Batch, among: Uint8Array): Int32Array {
  const chosen = new Int32Array(batch.length).fill(-1)
  for (const [index, { condition }] of clauses.entries()) {
    for (const row of setRows(matchingRows(condition, batch, among))) {
      chosen[row] = index
      among[row] = 0
    }
  }
  return chosen
}

/** The probe side of the join: finds the rows to change, reading only keys and the columns of conditions. */
export class Prober {
  /** Holds for every row of the table that can affect the outcome. */
  readonly predicate: Predicate
  /** Set for each source row that is the first with its key, once a row of the table has matched it. */
  readonly matched: Uint8Array
  readonly #program: RowProgram
  readonly #reader: DataFileReader
  /** Whether a clause's condition reads a column of the source, whose ids are negative. */
  readonly #testsSource: boolean

  constructor(program: RowProgram, version: WritableVersion) {
    const { source, matchable = ALWAYS, whenNotMatchedBySource = [] } = program
    this.#program = program
    this.predicate = combine('or', [
      combine('and', [source?.covers ?? NEVER, matchable]),
      ...whenNotMatchedBySource.map(({ condition }) => condition),
    ])
    this.matched = new Uint8Array(source?.length ?? 0)
    const ids = [
      ...(source?.keys ?? []).map(({ id }) => id),
      ...referencedIds(matchable),
      ...targetClauses(program).flatMap(({ condition }) => referencedIds(condition)),
    ]
    this.#testsSource = ids.some((id) => id < 0)
    const output = pruneFields([...version.schema.fields, ...METADATA_COLUMNS], new Set(ids))
    this.#reader = new DataFileReader({
      ...version,
      output,
      predicate: this.predicate,
      signal: version.target.signal,
    })
  }

  async probe(task: FileTask): Promise<ProbedFile> {
    const pieces: Hits[] = []
    let [rowsSeen, liveRows] = [0, 0]
    for await (const masked of this.#reader.readInPlace(task)) {
      rowsSeen += masked.batch.length
      liveRows += setRows(masked.live).length
      pieces.push(this.#hitsIn(masked))
    }
    const joined = (list: keyof Hits): Int32Array => joinLists(pieces.map((piece) => piece[list]))
    const positions = joined('positions')
    const isWholeFile = rowsSeen === task.file.recordCount && positions.length === liveRows
    return { task, isWholeFile, positions, clauses: joined('clauses'), sourceRows: joined('sourceRows') }
  }

  #hitsIn({ batch, position, live }: MaskedBatch): Hits {
    const { source, matchable, whenMatched = [], whenNotMatchedBySource = [] } = this.#program
    const sourceRows = source?.match(batch) ?? new Int32Array(batch.length).fill(-1)
    const mayMatch = matchable && matchingRows(matchable, batch)
    const matches: number[] = []
    for (let row = 0; row < batch.length; row++) {
      if (mayMatch?.[row] === 0) sourceRows[row] = -1
      if (sourceRows[row]! < 0 || !live[row]) continue
      matches.push(row)
      this.matched[sourceRows[row]!] = 1
      live[row] = 0
    }

    const clauses = firstClauses(whenNotMatchedBySource, batch, live)
    for (let row = 0; row < batch.length; row++) if (clauses[row]! >= 0) clauses[row]! += whenMatched.length
    // A source row can match many rows, and is copied for each.
    const copied = this.#testsSource ? source?.rows : undefined
    const bytesOf = (match: number): number => copied?.bytesOf(sourceRows[matches[match]!]!) ?? 0
    for (const [start, end] of matches.length > 0 ? stepsOver(matches.length, bytesOf) : []) {
      const rows = Int32Array.from(matches.slice(start, end))
      const own = take(batch, rows)
      const pairs = copied ? sideBySide(own, copied.take(rows.map((row) => sourceRows[row]!))) : own
      const chosen = firstClauses(whenMatched, pairs, new Uint8Array(rows.length).fill(1))
      for (const [index, clause] of chosen.entries()) clauses[rows[index]!] = clause
    }
    const hits = rowsWhere(batch.length, (row) => clauses[row]! >= 0)
    return {
      positions: hits.map((row) => position + row),
      clauses: hits.map((row) => clauses[row]!),
      sourceRows: hits.map((row) => sourceRows[row]!),
    }
  }
}
