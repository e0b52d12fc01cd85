import { useMutation } from '@tanstack/react-query'
import { CircleStop, Download, Eraser, Play, SquareTerminal } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react'
import { useAddress } from '../data/address.js'
import { type Answer, call, FIXED, post, useCall } from '../data/api.js'
import { counted, number } from '../parts/format.js'
import { RowGrid } from '../parts/row-grid.js'
import { Empty, Failed, Loading } from '../parts/states.js'

/** The read-only SQL box. Its address holds the query, but opening that runs nothing. */
export function SqlView({ tables }: { tables: readonly string[] }): ReactNode {
  const { get, go } = useAddress()
  const addressed = get('q')
  const example = tables.find((name) => /^\w+(\.\w+)+$/.test(name))
  const [sql, setSql] = useState(addressed ?? (example ? `SELECT * FROM ${example} LIMIT 100` : ''))
  const running = useRef<AbortController>(null)
  const [erasures, setErasures] = useState<readonly string[]>()
  const run = useMutation({
    async mutationFn(sql: string) {
      const signal = restart()
      // Taken first, so that an erasure during the query counts as a later one.
      setErasures(await call('erasures', {}, signal))
      return timed(call('query', { sql }, signal))
    },
  })
  const download = useMutation({ mutationFn: (sql: string) => saveCsv(sql, restart()) })

  /** Closing the request is what stops the query on the server. */
  function restart(): AbortSignal {
    running.current?.abort()
    running.current = new AbortController()
    return running.current.signal
  }
  useEffect(() => () => running.current?.abort(), [])
  // The browser's Back button brings an earlier query back.
  useEffect(() => void (addressed && setSql(addressed)), [addressed])

  const isBusy = run.isPending || download.isPending
  function start(): void {
    if (sql !== addressed) go({ q: sql })
    download.reset()
    run.mutate(sql)
  }
  function onKeyDown({ key, ctrlKey, metaKey }: KeyboardEvent): void {
    if (key === 'Enter' && (ctrlKey || metaKey)) start()
    if (key === 'Escape') running.current?.abort()
  }

  return (
    <div className="page fills">
      <div className="line">
        <h1>SQL</h1>
        <span className="muted">One query at a time, on this warehouse's tables. It can change nothing.</span>
      </div>
      <textarea
        className="mono"
        aria-label="Query"
        rows={6}
        spellCheck={false}
        value={sql}
        onChange={({ target }) => setSql(target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="line">
        <button type="button" className="primary" onClick={start}>
          <Play /> Run
        </button>
        <button type="button" aria-disabled={!isBusy} onClick={() => running.current?.abort()}>
          <CircleStop /> Cancel
        </button>
        <span className="muted grow">
          <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs, <kbd>Esc</kbd> cancels
        </span>
        {download.isPending && <Loading>Downloading…</Loading>}
        <button type="button" aria-disabled={isBusy} onClick={() => isBusy || download.mutate(sql)}>
          <Download /> Download CSV
        </button>
      </div>
      {download.error && <Stopped error={download.error} />}
      {run.isIdle && <Empty icon={SquareTerminal} title="Run a query to see its rows" />}
      {run.isPending && <Loading>Running…</Loading>}
      {(run.error || run.data) && (
        <UntilErasure key={run.submittedAt} known={erasures}>
          {run.error ? <Stopped error={run.error} /> : <Result {...run.data} />}
        </UntilErasure>
      )}
    </div>
  )
}

/** Takes a result, or an error that may quote a value, off the screen. A query can be slow, so it is not run again unasked. */
function UntilErasure({
  known,
  children,
}: {
  known: readonly string[] | undefined
  children: ReactNode
}): ReactNode {
  const hasNew = (all: readonly string[] = []): boolean => all.some((each) => known?.includes(each) === false)
  // Polling stops there, or dropping the erased table would bring the result back.
  const { data } = useCall(
    'erasures',
    {},
    { ...FIXED, refetchInterval: ({ state }) => !hasNew(state.data) && 3000 },
  )
  if (!hasNew(data)) return children
  return (
    <Empty icon={Eraser} title="Rows have been erased since this query ran">
      Run it again to see its rows.
    </Empty>
  )
}

function Stopped({ error }: { error: Error }): ReactNode {
  return error.name === 'AbortError' ? <p role="status">Cancelled.</p> : <Failed error={error} />
}

function Result({ columns, items, hasMore, ms }: Answer<'query'> & { ms: number }): ReactNode {
  return (
    <div className="answer">
      <p className="muted" role="status">
        {hasMore ? `The first ${number(items.length)} rows` : counted(items.length, 'row')} in {number(ms)}{' '}
        ms.
        {hasMore && ' The download has them all.'}
      </p>
      <RowGrid label="Result" columns={columns} rows={items} />
    </div>
  )
}

async function timed<Result>(work: Promise<Result>): Promise<Result & { ms: number }> {
  const start = performance.now()
  return { ...(await work), ms: Math.round(performance.now() - start) }
}

/** Saves the result once it is whole. A plain link could not carry the token, and would save half of a failed query. */
async function saveCsv(sql: string, signal: AbortSignal): Promise<void> {
  const csv = await (await post('download', { sql }, signal)).blob().catch((error) => {
    throw signal.aborted
      ? error
      : new Error(
          'The query failed after its first rows, so nothing was saved. firnlake export --sql shows why.',
        )
  })
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(csv),
    download: 'query.csv',
  })
  link.click()
  URL.revokeObjectURL(link.href)
}
