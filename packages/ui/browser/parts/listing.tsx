import { ChevronLeft, ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Page } from '../../src/protocol/answers.js'
import { number } from './format.js'

/** A table that scrolls by keyboard too. A heading that starts with `#` is that of a column of numbers. */
export function Listing(props: {
  label: string
  headings: readonly ReactNode[]
  children: ReactNode
}): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari gives a scrolling box no focus by itself.
    <section className="listing" aria-label={props.label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {props.headings.map((heading, position) => {
              const isNumber = typeof heading === 'string' && heading.startsWith('#')
              return (
                <th key={position} className={isNumber ? 'number' : undefined}>
                  {isNumber ? heading.slice(1) : heading}
                </th>
              )
            })}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </section>
  )
}

/** Says which part of a list is shown, and moves to the others. */
export function Pager(props: {
  page: Page<unknown>
  total?: number
  onMove: (offset: number) => void
}): ReactNode {
  const { items, offset, limit, hasMore, total = props.total } = props.page
  if (offset === 0 && !hasMore) return null
  const range = items.length > 0 ? `${number(offset + 1)}–${number(offset + items.length)}` : 'Past the end'
  const previous = Math.max(0, Math.min(offset, total ?? offset) - limit)
  // A button that became `disabled` would drop the keyboard's focus.
  return (
    <nav className="pager" aria-label="Pages">
      <span role="status">{total === undefined ? `${range}, and more` : `${range} of ${number(total)}`}</span>
      <button type="button" aria-disabled={offset === 0} onClick={() => offset > 0 && props.onMove(previous)}>
        <ChevronLeft /> Previous
      </button>
      <button type="button" aria-disabled={!hasMore} onClick={() => hasMore && props.onMove(offset + limit)}>
        Next <ChevronRight />
      </button>
    </nav>
  )
}
