import { CHOICES, type Choice } from './choices.js'
import type { CsvRow } from './csv-rows.js'
import { plainNumber } from './numbers.js'

const TOTAL = /^((grand )?totals?|sum|summe|gesamt|totale?|totaal):?$/i

/** Whether a row has numbers, and no word but one such as "Total". */
export function isLabelledTotal({ values }: CsvRow): boolean {
  const labels = values.filter((value) => /\p{L}{2}/u.test(value))
  return labels.length === 1 && TOTAL.test(labels[0]!) && values.some((value) => /\d/.test(value))
}

/** Whether some number of `total` is the sum of its column, from `firstLine` on. */
export async function addsUp(
  total: CsvRow,
  rows: AsyncIterable<CsvRow[]>,
  firstLine: number,
): Promise<boolean> {
  const read = (text: string, mark: Choice<'decimal'>): string | undefined =>
    plainNumber(text.replace(/[\p{Sc}%]/gu, '').trim(), mark)
  const sums = CHOICES.decimal
    .flatMap((mark) =>
      total.values.map((text, column) => ({ mark, column, stated: read(text, mark), sum: 0, count: 0 })),
    )
    .filter(({ stated }) => Number(stated ?? 0) !== 0)
  for await (const chunk of rows) {
    for (const { line, values } of chunk) {
      if (line < firstLine || line >= total.line) continue
      for (const entry of sums) {
        entry.sum += Number(read(values[entry.column] ?? '', entry.mark) ?? 0)
        entry.count++
      }
    }
  }
  return sums.some(({ stated, sum, count }) => {
    // A spreadsheet sums the exact numbers and saves them rounded, so the saved ones may not add up exactly.
    const decimals = /\.(\d+)/.exec(stated!)?.[1]?.length
    const slack = decimals ? Math.sqrt(count) * 10 ** -decimals : 0
    return Math.abs(sum - Number(stated)) <= slack + Math.abs(sum) * 1e-12
  })
}
