import { type ReactNode, useState } from 'react'
import type { Cell, Column, Row } from '../../src/protocol/answers.js'
import { number, visible } from './format.js'
import { Listing } from './listing.js'
import { Badge } from './pieces.js'

const NUMERIC = /^(int|long|float|double|decimal)/
const SIGNS = { insert: '+', update: '~', delete: '−' }
const FOLDED_LENGTH = 48

/** Rows of data. Those of a diff get a sign, and a changed cell shows its old value and its new one. */
export function RowGrid(props: {
  label: string
  columns: readonly Column[]
  rows: readonly Row[]
}): ReactNode {
  const { label, columns, rows } = props
  const signs = rows[0]?.type
    ? [
        <span key="" className="hidden">
          Change
        </span>,
      ]
    : []
  const headings = columns.map((column) => <Heading key={column.name} column={column} />)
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
          {cells.map((cell, position) => {
            const [old, alignment] = [before[position], NUMERIC.test(columns[position]!.type) ? 'number' : '']
            return (
              <td key={position} className={old === undefined ? alignment : `${alignment} changed`}>
                {old === undefined ? (
                  <Value cell={cell} />
                ) : (
                  <>
                    <del>
                      <Value cell={old} />
                    </del>{' '}
                    <ins>
                      <Value cell={cell} />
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

function Value({ cell }: { cell: Cell }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  if (cell === null || cell === '') return <i className="absent">{cell === null ? 'null' : 'empty'}</i>
  const text = visible(typeof cell === 'string' ? cell : cell.start)
  if (text.length <= FOLDED_LENGTH && !text.includes('\n')) return <bdi className="value">{text}</bdi>
  return (
    <button type="button" className="long" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
      {isOpen
        ? text
        : `${text.slice(0, FOLDED_LENGTH).replaceAll('\n', '↵')}${text.length > FOLDED_LENGTH ? '…' : ''}`}
      {isOpen && typeof cell !== 'string' && (
        <i className="absent">
          the first {number(cell.start.length)} of {number(cell.length)} characters
        </i>
      )}
    </button>
  )
}
