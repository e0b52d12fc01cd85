import {
  Clock,
  Columns3,
  FolderTree,
  GitCommitVertical,
  HardDrive,
  LayoutGrid,
  type LucideIcon,
  Rows3,
} from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { href, useAddress } from '../data/address.js'
import { hasCode, useCall } from '../data/api.js'
import { useLiveTable } from '../data/live.js'
import { counted, time, visible } from '../parts/format.js'
import { CommitLink, FormatBadge } from '../parts/pieces.js'
import { Failed, Inline, Loading } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'
import { titleOf } from '../timeline/commit-parts.js'
import { TimelineTab } from '../timeline/timeline-tab.js'
import { FilesTab } from './files.js'
import { PartitionsTab } from './partitions.js'
import { RowsTab } from './rows.js'
import { SchemaTab } from './schema.js'
import { StorageTab } from './storage.js'

interface Tab {
  readonly label: string
  readonly icon: LucideIcon
  readonly view: (props: TabProps) => ReactNode
  /** Whether it can show the table as of a commit. */
  readonly travels?: true
}

/** By path. */
export const TABS: Readonly<Record<string, Tab>> = {
  '/timeline': { label: 'Timeline', icon: GitCommitVertical, view: TimelineTab },
  '/rows': { label: 'Rows', icon: Rows3, view: RowsTab, travels: true },
  '/schema': { label: 'Schema', icon: Columns3, view: SchemaTab },
  '/partitions': { label: 'Partitions', icon: LayoutGrid, view: PartitionsTab, travels: true },
  '/files': { label: 'Files', icon: FolderTree, view: FilesTab, travels: true },
  '/storage': { label: 'Storage', icon: HardDrive, view: StorageTab },
}

/** One table, with a tab for each view of it. */
export function TableView({ table, canWrite }: { table: string; canWrite: boolean }): ReactNode {
  const { path, get } = useAddress()
  const stamp = useLiveTable(table, 1000)
  // Whatever is read after the first stamp is read again when the stamp changes, so no commit is missed.
  const enabled = stamp.data !== undefined
  const described = useCall('describe', { table }, { enabled })
  const count = useCall('count', { table }, { enabled })
  const [tab, description] = [TABS[path]!, described.data]
  const at = tab.travels && get('at')
  const error = stamp.error ?? described.error
  return (
    <>
      <header className="table-head">
        <div className="line">
          <h1>{visible(table)}</h1>
          {description && <FormatBadge format={description.format} />}
          <span className="muted">
            {enabled && <Inline of={count}>{(rows) => `${counted(rows, 'row')} now`}</Inline>}
          </span>
        </div>
        <nav className="tabs" aria-label="Views of the table">
          {Object.entries(TABS).map(([to, each]) => (
            <Link
              key={to}
              href={href(to, { table, at: each.travels && at })}
              aria-current={to === path && 'page'}
            >
              <each.icon /> {each.label}
            </Link>
          ))}
        </nav>
      </header>
      {at && <AsOf table={table} at={at} />}
      {error && !hasCode(error, 'NO_SERVER') ? (
        <Failed error={error} onRetry={() => [stamp, described].map(({ refetch }) => refetch())} />
      ) : description ? (
        <tab.view key={at} {...{ table, description, canWrite, at }} />
      ) : (
        <Loading />
      )}
    </>
  )
}

function AsOf({ table, at }: { table: string; at: string }): ReactNode {
  const address = useAddress()
  const commit = useCall('commit', { table, commit: at })
  return (
    <div className="notice past">
      <Clock />
      <p>
        As of <CommitLink table={table} id={at} />,{' '}
        <Inline of={commit}>{(found) => `${time(found.timestamp)}: ${titleOf(found)}`}</Inline>
      </p>
      <Link href={href(address.path, { table, where: address.get('where') })}>Back to now</Link>
    </div>
  )
}
