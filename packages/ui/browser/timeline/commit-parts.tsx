import { GitBranch, Pencil, Tag } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Commit, Move, Received } from '../../src/protocol/answers.js'
import { number, shortId, visible } from '../parts/format.js'
import { Badge } from '../parts/pieces.js'

/** A commit's message, or else what kind of commit it is. */
export function titleOf(row: Received<Commit | Move>): string {
  if (row.kind !== 'commit')
    return `${row.kind === 'rollback' ? 'Rolled back' : 'Moved'} to ${shortId(row.to)}`
  const operation = row.operation?.toLowerCase() ?? 'commit'
  return visible(row.message ?? operation.charAt(0).toUpperCase() + operation.slice(1))
}

export function Labels({ commit }: { commit: Received<Commit> }): ReactNode {
  return (
    <>
      {commit.isCurrent && <Badge tone="accent">current</Badge>}
      {commit.refs
        .filter(({ name }) => name !== 'main')
        .map(({ name, type }) => (
          <Badge key={name} tone={type === 'tag' ? 'good' : 'violet'}>
            {type === 'tag' ? <Tag aria-label="tag" /> : <GitBranch aria-label="branch" />} {visible(name)}
          </Badge>
        ))}
      {commit.notes.map((note) => (
        <Badge key={note} tone="warn">
          {note}
        </Badge>
      ))}
    </>
  )
}

/** The rows that a commit changed, as far as its writer recorded them. */
export function RowCounts({ commit }: { commit: Received<Commit> }): ReactNode {
  const { insertedRows, updatedRows, deletedRows, netRows } = commit
  const kinds = [
    ['insert', '+', insertedRows, 'inserted'],
    // A tilde would read as "about".
    ['update', <Pencil key="" />, updatedRows, 'updated'],
    ['delete', '−', deletedRows, 'deleted'],
  ] as const
  if (kinds.some(([, , count]) => count === null)) {
    const net =
      netRows === null ? 'rows unknown' : `net ${netRows < 0 ? '−' : '+'}${number(Math.abs(netRows))}`
    return (
      <span
        className="counts muted"
        title="Its writer did not record how many rows it inserted, updated and deleted"
      >
        {net}
      </span>
    )
  }
  const changed = kinds.filter(([, , count]) => count !== 0)
  return (
    <span className="counts">
      {changed.length === 0 && <span className="muted">no rows</span>}
      {changed.map(([type, sign, count, verb]) => (
        <span key={type} className={type} title={`${number(count)} ${verb}`}>
          {sign}
          {number(count)}
          <span className="hidden"> {verb}</span>
        </span>
      ))}
    </span>
  )
}
