import { Database, SearchX, Table2 } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { href, useAddress } from '../data/address.js'
import { type Answer, COSTLY, useCall } from '../data/api.js'
import { useLiveTable } from '../data/live.js'
import { bytes, counted, number, time, visible } from '../parts/format.js'
import { Listing, Pager } from '../parts/listing.js'
import { Badge, FormatBadge } from '../parts/pieces.js'
import { Empty, Inline } from '../parts/states.js'
import { titleOf } from '../timeline/commit-parts.js'

const LIMIT = 25

/** Every table. Each row asks for its own figures, so a slow or broken table holds up no other. */
export function TablesView({ tables }: { tables: readonly string[] }): ReactNode {
  const { get, number, go } = useAddress()
  const [filter, offset] = [get('filter') ?? '', number('offset')]
  const matching = tables.filter((name) => name.toLowerCase().includes(filter.toLowerCase()))
  const items = matching.slice(offset, offset + LIMIT)
  const page = {
    items,
    offset,
    limit: LIMIT,
    total: matching.length,
    hasMore: offset + LIMIT < matching.length,
  }
  if (tables.length === 0)
    return (
      <Empty icon={Database} title="This warehouse has no tables yet">
        Make one with <code>firnlake import db.events events.csv</code>, and it will appear here.
      </Empty>
    )
  return (
    <div className="page">
      <div className="line">
        <h1>Tables</h1>
        <span className="muted grow">{counted(tables.length, 'table')}</span>
        <input
          type="search"
          aria-label="Filter tables"
          placeholder="Filter tables"
          value={filter}
          onChange={({ target }) => go({ filter: target.value || null, offset: null }, { replace: true })}
        />
      </div>
      {matching.length === 0 ? (
        <Empty icon={SearchX} title="No table has that in its name" />
      ) : (
        <Listing
          label="Tables"
          headings={['Table', 'Format', '#Rows', '#On disk', '#Commits', 'Latest', 'Health']}
        >
          {items.map((table) => (
            <TableRow key={table} table={table} />
          ))}
        </Listing>
      )}
      <Pager page={page} onMove={(offset) => go({ offset })} />
    </div>
  )
}

function TableRow({ table }: { table: string }): ReactNode {
  useLiveTable(table, 5000)
  const description = useCall('describe', { table })
  const count = useCall('count', { table }, { inBackground: true })
  const timeline = useCall('timeline', { table, limit: 1 }, { inBackground: true })
  // It joins the queue after every table's quicker calls.
  const health = useCall('health', { table }, { ...COSTLY, inBackground: true, enabled: !timeline.isPending })
  return (
    <tr className="roomy">
      <td>
        <Link className="name" href={href('/timeline', { table })}>
          <Table2 /> {visible(table)}
        </Link>
      </td>
      <td>
        <Inline of={description}>{({ format }) => <FormatBadge format={format} />}</Inline>
      </td>
      <td className="number">
        <Inline of={count}>{number}</Inline>
      </td>
      <td className="number">
        <Inline of={health}>{(found) => bytes(found.bytes.total)}</Inline>
      </td>
      <td className="number">
        <Inline of={timeline}>{({ commits }) => number(commits)}</Inline>
      </td>
      <td>
        <Inline of={timeline}>
          {({ items: [latest] }) => (
            <span className="column">
              <span className="clipped">{latest ? titleOf(latest) : 'No commits yet'}</span>
              <small>{latest && time(latest.timestamp)}</small>
            </span>
          )}
        </Inline>
      </td>
      <td className="wraps">
        {health.error ? (
          <>
            <Badge tone="bad">Cannot be read</Badge>{' '}
            <small className="muted">{visible(health.error.message)}</small>
          </>
        ) : (
          <Inline of={health}>
            {(found) => <Link href={href('/storage', { table })}>{verdict(found)}</Link>}
          </Inline>
        )}
      </td>
    </tr>
  )
}

function verdict({ warnings, advice }: Answer<'health'>): ReactNode {
  const kinds = [...warnings, ...advice].map(({ kind }) => kind.replaceAll('-', ' '))
  if (kinds.length === 0) return <Badge tone="good">Healthy</Badge>
  return (
    <Badge tone={warnings.length > 0 ? 'bad' : 'warn'}>
      {warnings.length > 0 ? 'Check' : 'Upkeep due'}: {[...new Set(kinds)].join(', ')}
    </Badge>
  )
}
