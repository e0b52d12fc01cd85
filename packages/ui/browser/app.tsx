import { useQueryClient } from '@tanstack/react-query'
import { Compass, Database, Eye, KeyRound, Pencil, SquareTerminal } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import { Link } from 'wouter'
import { useAddress } from './data/address.js'
import { hasCode, polled, useCall } from './data/api.js'
import { keepToken, token } from './data/token.js'
import { LineForm } from './parts/form.js'
import { visible } from './parts/format.js'
import { Badge } from './parts/pieces.js'
import { Empty, Failed, Loading } from './parts/states.js'
import { SqlView } from './views/sql.js'
import { TABS, TableView } from './views/table.js'
import { TablesView } from './views/tables.js'

/** The bar at the top, and the view that the address names. */
export function App(): ReactNode {
  const { path, get } = useAddress()
  const { data, error, refetch } = useCall('warehouse', {}, polled(3000))
  const table = get('table')

  // A link that leads to another view disappears with its own, and the keyboard would start again from the top.
  const main = useRef<HTMLElement>(null)
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus()
    document.title = [
      table && visible(table),
      TABS[path]?.label ?? (path === '/sql' ? 'SQL' : 'Tables'),
      'firnlake',
    ]
      .filter(Boolean)
      .join(' · ')
  }, [path, table])

  function view(): ReactNode {
    if (hasCode(error, 'NO_TOKEN')) return <TokenForm />
    if (!data) return !error && <Loading />
    if (path === '/') return <TablesView tables={data.tables} />
    if (path === '/sql') return <SqlView tables={data.tables} />
    if (TABS[path] && table) return <TableView key={table} table={table} canWrite={data.canWrite} />
    return (
      <Empty icon={Compass} title="There is no such page">
        <Link href="/">See all tables</Link>
      </Empty>
    )
  }

  return (
    <>
      <header className="top">
        <Link href="/" className="brand">
          <img src="/assets/icon.svg" alt="" /> firnlake
        </Link>
        <nav aria-label="Warehouse">
          <Link href="/" aria-current={path !== '/sql'}>
            <Database /> Tables
          </Link>
          <Link href="/sql" aria-current={path === '/sql'}>
            <SquareTerminal /> SQL
          </Link>
        </nav>
        <span className="location mono muted">{data && visible(data.title)}</span>
        {data && (
          <Badge tone={data.canWrite ? 'warn' : 'plain'}>
            {data.canWrite ? <Pencil /> : <Eye />} {data.canWrite ? 'Changes allowed' : 'Read-only'}
          </Badge>
        )}
      </header>
      {error && !hasCode(error, 'NO_TOKEN') && <Failed error={error} onRetry={refetch} />}
      <main ref={main} tabIndex={-1}>
        {view()}
      </main>
    </>
  )
}

function TokenForm(): ReactNode {
  const client = useQueryClient()
  function submit(text: string): void {
    keepToken(text)
    client.resetQueries()
  }
  return (
    <Empty
      icon={KeyRound}
      title={token() ? 'The token that this page has is not the right one' : 'This page needs its token'}
    >
      <p>
        Paste the address that <code>firnlake ui</code> printed. Its token is new at each start.
      </p>
      <LineForm onSubmit={submit}>
        <input name="value" type="password" aria-label="Address or token" autoComplete="off" required />
        <button type="submit" className="primary">
          Open
        </button>
      </LineForm>
    </Empty>
  )
}
