import { startNearDifference } from '@firnlake/model/first-difference'
import { type ReactNode, useState } from 'react'
import type { Cell, Column, Row } from '../../src/protocol/answers.js'
import { number, visible } from './format.js'
import { Listing } from './listing.js'
import { Badge } from './pieces.js'

const NUMERIC = /^(int|long|float|double|decimal)/
const SIGNS = { insert: '+', update: '~', delete: '−' }
const FOLDED_LENGTH = 48

interface Props {
  readonly label: string
  readonly columns: readonly Column[]
  readonly rows: readonly Row[]
  /** The key that paired the rows of a diff. */
  readonly on?: readonly string[]
}

/** Rows of data. Those of a diff get a sign, and a changed cell shows its old value and its new one. */
export function RowGrid({ label, columns, rows, on = [] }: Props): ReactNode {
  // The key comes first and the changed columns next, or in a wide table the change would be out of sight.
  const ranks = columns.map(({ name }, position) =>
    on.includes(name) ? 0 : rows.some(({ before }) => before?.[position] !== undefined) ? 1 : 2,
  )
  const order = [...columns.keys()].sort((a, b) => ranks[a]! - ranks[b]!)
  const signs = rows[0]?.type
    ? [
        <span key="" className="hidden">
          Change
        </span>,
      ]
    : []
  const headings = order.map((position) => <Heading key={position} column={columns[position]!} />)
  return (
    <Listing label={label} headings={[...signs, ...headings]}>
      {rows.map(({ type, cells, before = {} }, index) => (
        <tr key={index} className={`data ${type ?? ''}`}>
          {type && (
            <td className="sign">
              <span role="img" aria-label={type} title={type}>
                {SIGNS[type]}
              </span>
            </td>
          )}
          {order.map((position) => {
            const cell = cells[position] ?? null
            const [old, alignment] = [before[position], NUMERIC.test(columns[position]!.type) ? 'number' : '']
            return (
              <td key={position} className={old === undefined ? alignment : `${alignment} changed`}>
                {old === undefined ? (
                  <Value cell={cell} />
                ) : (
                  <>
                    <del>
                      <Value cell={old} other={cell} />
                    </del>
                    <span className="arrow"> </span>
                    <ins>
                      <Value cell={cell} other={old} />
                    </ins>
                  </>
                )}
              </td>
            )
          })}
        </tr>
      ))}
    </Listing>
  )
}

function Heading({ column: { name, type, change, before } }: { column: Column }): ReactNode {
  return (
    <span className={NUMERIC.test(type) ? 'column number' : 'column'}>
      <span>
        {visible(name)} {change && <Badge tone="violet">{change}</Badge>}
      </span>
      <small title={type}>{visible(before ? `${type}, was ${before.name} ${before.type}` : type)}</small>
    </span>
  )
}

function textOf(cell: Cell): string {
  return typeof cell === 'string' ? cell : (cell?.part ?? '')
}

/** `other` is the value on the other side of a change. While folded, both show where they first differ. */
function Value({ cell, other = null }: { cell: Cell; other?: Cell }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  if (cell === null || cell === '') return <i className="absent">{cell === null ? 'null' : 'empty'}</i>
  const text = visible(textOf(cell))
  if (text.length <= FOLDED_LENGTH && !text.includes('\n')) return <bdi className="value">{text}</bdi>
  const start = isOpen ? 0 : startNearDifference(text, visible(textOf(other)), FOLDED_LENGTH)
  const end = start + FOLDED_LENGTH
  return (
    <button type="button" className="long" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
      {(start > 0 || (typeof cell !== 'string' && cell.offset > 0)) && '…'}
      {isOpen ? text : `${text.slice(start, end).replaceAll('\n', '↵')}${text.length > end ? '…' : ''}`}
      {isOpen && typeof cell !== 'string' && (
        <i className="absent">
          {cell.offset > 0 ? `characters ${number(cell.offset + 1)} to ` : 'the first '}
          {number(cell.offset + cell.part.length)} of {number(cell.length)}
          {cell.offset === 0 && ' characters'}
        </i>
      )}
    </button>
  )
}
