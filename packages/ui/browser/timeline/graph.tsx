import type { ReactNode } from 'react'
import type { Received, TimelineRow } from '../../src/protocol/answers.js'

export const ROW_HEIGHT = 56
const MIDDLE = ROW_HEIGHT / 2
const x = (lane: number): number => 18 + 14 * lane

/** One row's slice of the graph: its dot, and the lines that end in it or pass it. */
export function Graph({ row, laneCount }: { row: Received<TimelineRow>; laneCount: number }): ReactNode {
  const { own, incoming, passing, outgoing } = row.lanes
  const fromDot = (lane: number, y: number): string =>
    `M${x(own)} ${MIDDLE}Q${x(lane)} ${MIDDLE} ${x(lane)} ${y}`
  const isThinned = row.kind === 'commit' && row.followsThinned
  return (
    <svg className="graph" width={x(laneCount)} height={ROW_HEIGHT} aria-hidden="true">
      {passing.map((lane) => (
        <path key={lane} data-lane={lane} d={`M${x(lane)} 0V${ROW_HEIGHT}`} />
      ))}
      {incoming.map((lane) => (
        <path key={lane} data-lane={lane} d={fromDot(lane, 0)} />
      ))}
      {outgoing !== null && (
        <path
          data-lane={outgoing}
          d={fromDot(outgoing, ROW_HEIGHT)}
          strokeDasharray={isThinned ? '2 5' : undefined}
        />
      )}
      {row.kind === 'commit' ? (
        <circle
          data-lane={own}
          className={row.isMain ? 'filled' : undefined}
          cx={x(own)}
          cy={MIDDLE}
          r={4.5}
        />
      ) : (
        <path className="move" d={`M${x(own)} ${MIDDLE - 6}l6 6-6 6-6-6z`} />
      )}
    </svg>
  )
}
