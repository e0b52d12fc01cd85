import { useVirtualizer } from '@tanstack/react-virtual'
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
} from 'react'
import type { Received, TimelineRow } from '../../src/protocol/answers.js'
import { useCall } from '../data/api.js'
import { shortId, time, visible } from '../parts/format.js'
import { Failed } from '../parts/states.js'
import { Labels, RowCounts, titleOf } from './commit-parts.js'
import { Graph, ROW_HEIGHT } from './graph.js'

/** Rows are asked for in stretches of three steps, with the top of the view in the first two. */
const STEP = 50

interface Props {
  readonly table: string
  readonly total: number
  /** One commit, or the two that are compared. */
  readonly chosen: readonly string[]
  /** The commit to bring into view. */
  readonly shown: { readonly id: string; readonly position: number } | undefined
  /** A rollback gives the commit that it went to, and the one that it left. */
  onChoose(id: string, asSecond: boolean, movedFrom?: string): void
}

/** The timeline's rows. Only those in view are in the page, and only those near them are fetched. */
export function CommitList({ table, total, chosen, shown, onChoose }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null)
  const [cursor, setCursor] = useState(0)
  const list = useVirtualizer({
    count: total,
    getScrollElement: () => box.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  })
  const slots = list.getVirtualItems()
  const offset = STEP * Math.max(0, Math.round((slots[0]?.index ?? 0) / STEP) - 1)
  const { data, error, refetch } = useCall('timeline', { table, offset, limit: 3 * STEP })
  const rowAt = (index: number): Received<TimelineRow> | undefined => data?.items[index - data.offset]

  function moveTo(index: number, align: 'auto' | 'center' = 'auto'): void {
    const within = Math.max(0, Math.min(index, total - 1))
    setCursor(within)
    list.scrollToIndex(within, { align })
  }
  const reveal = useEffectEvent((position: number) => {
    const { startIndex = 0, endIndex = 0 } = list.range ?? {}
    moveTo(position, position < startIndex || position > endIndex ? 'center' : 'auto')
  })
  const revealShown = useEffectEvent(() => shown && reveal(shown.position))
  useEffect(() => void (shown?.id && revealShown()), [shown?.id])

  // New commits come in at the top, and must not push away the rows that are being read further down.
  const known = useRef(data?.total)
  useLayoutEffect(() => {
    const added = (data?.total ?? 0) - (known.current ?? Number.POSITIVE_INFINITY)
    known.current = data?.total
    if (added <= 0) return
    setCursor((index) => index + added)
    if (box.current!.scrollTop > 0) box.current!.scrollTop += added * ROW_HEIGHT
  }, [data?.total])

  function choose(index: number, asSecond: boolean): void {
    const row = rowAt(index)
    setCursor(index)
    if (row?.kind === 'commit') onChoose(row.id, asSecond)
    else if (row) onChoose(row.to, asSecond, row.from)
  }
  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor(box.current!.clientHeight / ROW_HEIGHT)
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: total, Home: -total }
    if (event.key in steps) moveTo(cursor + steps[event.key as keyof typeof steps])
    else if (event.key === 'Enter' || event.key === ' ') choose(cursor, event.shiftKey)
    else return
    event.preventDefault()
  }

  return (
    <>
      {error && <Failed error={error} onRetry={refetch} />}
      <div
        ref={box}
        className="commits"
        role="listbox"
        aria-label="Commits, newest first"
        aria-multiselectable
        aria-activedescendant={`row-${cursor}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: list.getTotalSize() }}>
          {slots.map(({ index, start }) => {
            const row = rowAt(index)
            return (
              // biome-ignore lint/a11y: The list has the focus and takes the keys, for all its rows.
              <div
                key={index}
                id={`row-${index}`}
                role="option"
                aria-posinset={index + 1}
                aria-setsize={total}
                aria-selected={row?.kind === 'commit' && chosen.includes(row.id)}
                className={index === cursor ? 'cursor' : undefined}
                style={{ top: start, height: ROW_HEIGHT }}
                onClick={({ shiftKey }) => choose(index, shiftKey)}
              >
                {row ? <RowContent row={row} laneCount={data!.laneCount} /> : <span className="skeleton" />}
              </div>
            )
          })}
        </div>
      </div>
    </>
  )
}

function RowContent({ row, laneCount }: { row: Received<TimelineRow>; laneCount: number }): ReactNode {
  const isCommit = row.kind === 'commit'
  const details = isCommit
    ? [row.author, row.followsThinned && 'after thinned commits']
    : [`from ${shortId(row.from)}`]
  return (
    <>
      <Graph row={row} laneCount={laneCount} />
      <div className="words">
        <div className="line">
          <span className={isCommit ? 'title clipped' : 'title clipped moved'}>{titleOf(row)}</span>
          {isCommit && <Labels commit={row} />}
          <span className="grow" />
          {isCommit && <RowCounts commit={row} />}
        </div>
        <small className="line muted">
          <span className="clipped grow">
            {visible([time(row.timestamp), ...details].filter(Boolean).join(' · '))}
          </span>
          {isCommit && <span className="mono">{shortId(row.id)}</span>}
        </small>
      </div>
    </>
  )
}
