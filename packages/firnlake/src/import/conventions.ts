import { show } from '@firnlake/format'
import type { Choice } from './choices.js'
import { readMoment } from './dates.js'
import { plainNumber } from './numbers.js'
import type { Readings } from './readings.js'
import { errorAt } from './records.js'
import type { Survey } from './survey.js'

/** Settles how one file writes numbers and dates: by the column's own values, then by its other columns, or not at all. */
export class Conventions {
  readonly #file: string
  readonly #delimiter: string | undefined
  readonly #witnesses: readonly Survey[]

  constructor(file: string, delimiter: string | undefined, rows: Survey) {
    this.#file = file
    this.#delimiter = delimiter
    this.#witnesses = rows.all().filter(({ kinds }) => !kinds.has('text') && !kinds.has('padded'))
  }

  /** Whether other numbers in the file show that "1,2" in this column is a list and not a number. */
  isOddOneOut({ marks }: Survey): boolean {
    const hasPoints = this.#witnesses.some(
      (other) => other.marks.isNarrowed && other.marks.possible[0] === 'point',
    )
    return this.#delimiter === ',' && marks.isNarrowed && marks.possible[0] === 'comma' && hasPoints
  }

  decimalMark(column: Survey): Choice<'decimal'> {
    const witnesses = this.#witnesses.filter(({ kinds }) => kinds.has('number'))
    const marks = agreed(
      column.marks,
      witnesses.map((other) => other.marks),
    )
    const doubt = column.marks.doubtAmong(column.marks.possible)
    // 1.234 is what it seems, except in files from where the comma is the decimal mark.
    const isPlain = doubt?.text.includes('.') && this.#delimiter !== ';'
    if (isPlain && (marks.length > 1 || marks[0] === 'point')) return 'point'
    const isSettled = marks.length === 1 && !(isPlain && this.#delimiter === ',')
    if (!doubt || isSettled) return marks[0]!
    const options = column.marks.possible.map(
      (mark) => `--decimal ${mark} for ${plainNumber(doubt.text, mark)}`,
    )
    throw this.#ambiguous(
      column,
      doubt.line,
      `${show(doubt.text)} can be read as more than one number`,
      options,
    )
  }

  dateOrder(column: Survey): Choice<'dateOrder'> {
    const orders = agreed(
      column.orders,
      this.#witnesses.map((other) => other.orders),
    )
    const doubt = column.orders.doubtAmong(orders)
    if (!doubt) return orders[0]!
    const options = orders.map((order) => `--date-order ${order} for ${readMoment(doubt.text, order)?.date}`)
    throw this.#ambiguous(
      column,
      doubt.line,
      `${show(doubt.text)} can be read as more than one date`,
      options,
    )
  }

  #ambiguous({ path, type }: Survey, line: number, problem: string, options: readonly string[]): Error {
    const keep =
      !type && path.length === 1 ? `, or --types ${show(`${path[0]}=string`)} to keep it as text` : ''
    return errorAt(
      'INVALID_ARGUMENT',
      { file: this.#file, line, column: path.join('.') },
      `${problem}, and nothing in the file settles it. Pass ${options.join(', or ')}${keep}`,
    )
  }
}

/** The conventions of a column that every other column allows too, unless they contradict each other. */
function agreed<Convention extends string>(
  own: Readings<Convention>,
  others: readonly Readings<Convention>[],
): readonly Convention[] {
  const shared = own.possible.filter((each) => others.every(({ possible }) => possible.includes(each)))
  return shared.length > 0 ? shared : own.possible
}
