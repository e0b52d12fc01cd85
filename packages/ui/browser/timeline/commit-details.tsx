import { Clock, FolderTree, GitCompareArrows, History, Rows3, Tag, Undo2, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { href, useAddress } from '../data/address.js'
import type { Answer } from '../data/api.js'
import { time, visible } from '../parts/format.js'
import { CommitLink, Facts } from '../parts/pieces.js'
import { Empty } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'
import { Changes, type ChangesView, type Range } from './changes.js'
import { Labels, RowCounts, titleOf } from './commit-parts.js'
import { WriteDialog } from './write-dialog.js'

type Commit = Answer<'commit'>

const WRITES = [
  { kind: 'revert', icon: Undo2, label: 'Revert' },
  { kind: 'rollback', icon: History, label: 'Roll back to here' },
  { kind: 'tag', icon: Tag, label: 'Tag' },
] as const

/** One commit: what it is, what can be done with it, and the rows that it changed. */
export function CommitDetails(props: TabProps & { commit: Commit; onCompare: () => void }): ReactNode {
  const {
    table,
    commit,
    canWrite,
    description: { format },
  } = props
  const { get, list, go } = useAddress()
  const { id, before, author, operation } = commit
  const obstacles = {
    revert:
      (!commit.isMain && 'The current table does not build on this commit') ||
      (!commit.isBeforeKept && 'The commit before it has expired'),
    rollback: commit.isCurrent && 'The table is at this commit',
    tag: format === 'delta' && 'Delta Lake has no tags or branches',
  }
  const write = canWrite && WRITES.find(({ kind }) => kind === get('action'))
  return (
    <>
      <header className="stack">
        <div className="line flows">
          <h2>{titleOf(commit)}</h2>
          <Labels commit={commit} />
        </div>
        <p className="muted">
          {visible([operation, author && `by ${author}`].filter(Boolean).join(' ') || 'committed')} at{' '}
          {time(commit.timestamp)} · {format === 'delta' ? 'version' : 'snapshot'}{' '}
          <span className="mono">{id}</span> · <RowCounts commit={commit} />
        </p>
        <div className="line flows">
          <Link className="button" href={href('/rows', { table, at: id })}>
            <Rows3 /> Rows as of here
          </Link>
          <Link className="button" href={href('/files', { table, at: id })}>
            <FolderTree /> Files
          </Link>
          <button type="button" onClick={props.onCompare}>
            <GitCompareArrows /> Compare
          </button>
          <span className="grow" />
          {canWrite ? (
            WRITES.map(({ kind, ...each }) => (
              <button
                key={kind}
                type="button"
                aria-disabled={Boolean(obstacles[kind])}
                title={obstacles[kind] || undefined}
                onClick={() => obstacles[kind] || go({ action: kind }, { replace: true })}
              >
                <each.icon /> {each.label}
              </button>
            ))
          ) : (
            <small className="muted">
              To revert, roll back or tag, start with <code>--write</code>
            </small>
          )}
        </div>
      </header>
      {before === null && commit.isBeforeKept && (
        <p className="muted">It has no parent, so it is compared with an empty table.</p>
      )}
      {before !== null && commit.followsThinned && (
        <p className="muted">
          The commits just before it were thinned away. These are all the changes since{' '}
          <CommitLink table={table} id={before} />.
        </p>
      )}
      {commit.isBeforeKept ? (
        <AddressedChanges table={table} from={before} to={id} />
      ) : (
        <Empty icon={Clock} title="The commit before this one has expired">
          There is nothing left to compare it with. Its own rows and files can still be shown.
        </Empty>
      )}
      <details>
        <summary>What its writer recorded</summary>
        <Facts of={commit.summary} />
      </details>
      {write && <WriteDialog {...{ table, commit, format }} kind={write.kind} on={list('on')} />}
    </>
  )
}

/** Two commits, and the net change from the older to the newer, or from the one that a rollback left. */
export function Comparison({ table, commits }: { table: string; commits: [Commit, Commit] }): ReactNode {
  const address = useAddress()
  const isMove = address.get('moved') !== undefined
  const [from, to] = isMove || commits[0].position < commits[1].position ? [commits[1], commits[0]] : commits
  return (
    <>
      <header className="stack">
        <div className="line">
          <h2 className="grow">{isMove ? 'What moving the table changed' : 'Comparing two commits'}</h2>
          <Link className="button" href={address.with({ with: null, moved: null, offset: null, type: null })}>
            <X /> Stop comparing
          </Link>
        </div>
        {Object.entries({ From: from, To: to }).map(([side, commit]) => (
          <p key={side} className="line">
            <span className="muted side">{side}</span>
            <CommitLink table={table} id={commit.id} />
            <span className="clipped">{titleOf(commit)}</span>
            <span className="muted grow">{time(commit.timestamp)}</span>
            <Link href={href('/rows', { table, at: commit.id })}>Rows</Link>
          </p>
        ))}
      </header>
      <AddressedChanges table={table} from={from.id} to={to.id} />
    </>
  )
}

function AddressedChanges(range: Range): ReactNode {
  const { get, list, number, go } = useAddress()
  const view = { on: list('on'), type: get('type') as ChangesView['type'], offset: number('offset') }
  return <Changes range={range} view={view} onView={go} />
}
