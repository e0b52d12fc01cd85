import { show } from '@firnlake/model/errors'
import { CHOICES, type Choice } from './choices.js'
import { readDateTime } from './dates.js'
import { plainNumber } from './numbers.js'
import type { Readings, Sighting } from './readings.js'
import { errorAt } from './records.js'
import type { Survey } from './survey.js'

/** Settles how one file writes numbers and dates: by a column's own values, else by the other columns. In doubt it refuses. */
export class Conventions {
  readonly #file: string
  readonly #delimiter: string | undefined
  /** The columns whose values say something about how the file writes numbers and dates. */
  readonly #evidence: readonly Survey[]

  constructor(file: string, delimiter: string | undefined, rows: Survey) {
    this.#file = file
    this.#delimiter = delimiter
    this.#evidence = rows.all().filter(({ kinds }) => !kinds.has('text') && !kinds.has('padded'))
  }

  /** Whether other numbers in the file show that "1,2" in this column is a list and not a number. */
  isOddOneOut({ marks }: Survey): boolean {
    const hasPoints = this.#evidence.some(
      (other) => other.marks.isNarrowed && other.marks.possible[0] === 'point',
    )
    return this.#delimiter === ',' && marks.isNarrowed && marks.possible[0] === 'comma' && hasPoints
  }

  decimalMark(column: Survey): Choice<'decimal'> {
    const { marks, twoWay, type } = column
    const numeric = this.#evidence.filter(({ kinds }) => kinds.has('number'))
    const allowed = agreed(
      marks,
      numeric.map((other) => other.marks),
    )
    const doubt = twoWay.point ?? twoWay.comma ?? marks.doubtAmong(marks.possible)
    const isGiven = marks.possible.length === 1 && !marks.isNarrowed
    if (!doubt || isGiven) return allowed[0]!

    // Files with semicolons come from countries where the comma is the decimal mark.
    const custom = this.#delimiter === ';' ? 'comma' : 'point'
    if (allowed.length > 1) {
      // 1.234 is taken as a fraction, except in a column of whole numbers, where it may mean 1234.
      const isCount =
        type?.kind === 'int' || type?.kind === 'long' || (type?.kind === 'decimal' && type.scale === 0)
      if (custom === 'point' && !twoWay.comma && doubt.text.includes('.') && !isCount) return 'point'
      throw this.#ambiguousNumber(column, doubt)
    }

    // To read a mark as grouping makes a number a thousand times larger, so a stray "4,5" is not enough.
    const mark = allowed[0]!
    const grouped = twoWay[mark === 'point' ? 'comma' : 'point']
    const isCustomary = mark === custom && (marks.isNarrowed || mark === 'point')
    const isProven = [column, ...numeric].some((each) => each.hasGroups && each.marks.possible[0] === mark)
    if (grouped && !isCustomary && !isProven) throw this.#ambiguousNumber(column, grouped)
    return mark
  }

  /** How a number was read, if the column's own values do not prove it. */
  assumedMark(column: Survey): string | undefined {
    const { marks, twoWay, hasGroups } = column
    const mark = this.decimalMark(column)
    const read = ({ text, line }: Sighting): string =>
      `${show(text)}, on line ${line}, was read as ${plainNumber(text, mark)}`
    const doubt = twoWay.point ?? twoWay.comma
    if (doubt && marks.possible.length > 1) return `${read(doubt)}, with a decimal ${mark} (--decimal)`
    // "1,2" may as well be a list.
    if (marks.narrowedBy && mark === 'comma' && this.#delimiter !== ';' && !hasGroups)
      return `${read(marks.narrowedBy)}, with a decimal comma (--decimal, --types)`
    return undefined
  }

  dateOrder(column: Survey): Choice<'dateOrder'> {
    let orders = agreed(
      column.orders,
      this.#evidence.map((other) => other.orders),
    )
    // By custom 14/03/24 has the year last.
    if (column.orders.doubtAmong(orders)?.text.includes('/'))
      orders = orders.filter((order) => order !== 'ymd')
    const doubt = column.orders.doubtAmong(orders)
    if (!doubt) return orders[0]!
    const options = orders.map(
      (order) => `--date-order ${order} for ${readDateTime(doubt.text, order)?.date}`,
    )
    throw this.#ambiguous(
      column,
      doubt.line,
      `${show(doubt.text)} can be read as more than one date`,
      options,
    )
  }

  /** How a date was read, if the column's own values do not prove it. */
  assumedOrder(column: Survey): string | undefined {
    const order = this.dateOrder(column)
    const doubt = column.literalOrders.doubtAmong([order, ...column.literalOrders.possible])
    const date = doubt && readDateTime(doubt.text, order, { isDate: true })?.date
    return (
      date &&
      `${show(doubt.text)}, on line ${doubt.line}, was read as ${date}, in the order ${order} (--date-order)`
    )
  }

  #ambiguousNumber(column: Survey, { text, line }: Sighting): Error {
    const options = CHOICES.decimal.map((mark) => `--decimal ${mark} for ${plainNumber(text, mark)}`)
    return this.#ambiguous(column, line, `${show(text)} can be read as more than one number`, options)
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
