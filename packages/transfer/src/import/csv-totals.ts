import type { CsvRow } from './csv-rows.js'
import { plainNumber } from './numbers.js'

const TOTAL = /^((grand )?totals?|sum|summe|gesamt|totale?|totaal):?$/i
const MARKS = ['point', 'comma'] as const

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
  const read = (text: string, mark: (typeof MARKS)[number]): string | undefined =>
    plainNumber(text.replace(/[\p{Sc}%]/gu, '').trim(), mark)
  const sums = MARKS.flatMap((mark) =>
    total.values.map((text, column) => ({ mark, column, stated: read(text, mark), sum: 0, count: 0 })),
  ).filter(({ stated }) => Number(stated ?? 0) !== 0)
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
    // A spreadsheet adds its numbers up before it rounds them.
    const decimals = /\.(\d+)/.exec(stated!)?.[1]?.length
    const slack = decimals ? Math.sqrt(count) * 10 ** -decimals : 0
    return Math.abs(sum - Number(stated)) <= slack + Math.abs(sum) * 1e-12
  })
}
