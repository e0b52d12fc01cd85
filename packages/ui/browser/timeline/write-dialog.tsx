import { useIsFetching, useMutation, useQueryClient } from '@tanstack/react-query'
import { TriangleAlert } from 'lucide-react'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import type { Write } from '../../src/protocol/requests.js'
import { useAddress } from '../data/address.js'
import { type Answer, call, FIXED, hasCode, useCall } from '../data/api.js'
import { LineForm } from '../parts/form.js'
import { counted, number, shortId, time } from '../parts/format.js'
import { CommitLink } from '../parts/pieces.js'
import { RowGrid } from '../parts/row-grid.js'
import { Answered, Failed } from '../parts/states.js'
import { Changes, type ChangesView, type Range } from './changes.js'
import { titleOf } from './commit-parts.js'

interface Props {
  readonly table: string
  readonly format: string
  readonly commit: Answer<'commit'>
  readonly kind: Write['kind']
  /** The key that was chosen for the commit's changes, if any. */
  readonly on: readonly string[] | undefined
}

const WORDS = {
  revert: { title: 'Revert this commit?', confirm: 'Revert', input: 'Message (optional)' },
  rollback: { title: 'Roll back to this commit?', confirm: 'Roll back', input: undefined },
  tag: { title: 'Tag this commit?', confirm: 'Create tag', input: 'Name of the tag' },
}

/** Shows what a write would do, and makes it once that is confirmed. If the table has moved by then, it asks again. */
export function WriteDialog({ table, format, commit, kind, on: chosenKey }: Props): ReactNode {
  const [client, { go }, dialog] = [useQueryClient(), useAddress(), useRef<HTMLDialogElement>(null)]
  useEffect(() => dialog.current!.showModal(), [])

  const [view, setView] = useState<ChangesView>({ on: chosenKey })
  const undoing = { table, from: commit.before, to: commit.id, asRevert: true }
  const key = useCall('diffKey', undoing, { ...FIXED, enabled: kind === 'revert' })
  // A column that has been dropped since can pair the commit's rows, but not today's.
  const on = (view.on ?? key.data?.suggested ?? []).filter((name) => key.data?.choices.includes(name))
  const write: Write = kind === 'revert' ? { kind, commit: commit.id, on } : { kind, commit: commit.id }
  const preview = useCall(
    'preview',
    { table, write },
    { ...FIXED, enabled: kind !== 'revert' || !key.isPending },
  )

  const apply = useMutation({
    mutationFn: (text: string) => {
      const given = kind === 'tag' ? { name: text.trim() } : { message: text.trim() || undefined }
      return call('apply', { table, write: { ...write, ...given }, stamp: preview.data!.stamp })
    },
    onError: (error) => hasCode(error, 'COMMIT_CONFLICT') && preview.refetch(),
    async onSuccess() {
      await client.invalidateQueries({ predicate: ({ meta }) => !meta?.ignoresCommits })
      dialog.current?.close()
      // Without a commit, the address moves to the newest, which is the one that was just made.
      if (kind !== 'tag') go({ action: null, commit: null, offset: null, type: null }, { replace: true })
    },
  })
  const { current = null, revert } = preview.data ?? {}
  const range: Range = kind === 'revert' ? undoing : { table, from: current, to: commit.id }
  const areRowsComing = useIsFetching({
    queryKey: [range],
    predicate: ({ queryKey: [, name] }) => name !== 'diffSummary',
  })
  const isIdle = revert && revert.insertedRows + revert.updatedRows + revert.deletedRows === 0
  const isBusy = preview.isFetching || areRowsComing > 0 || apply.isPending
  const isReady = preview.isSuccess && !isBusy && !isIdle && !revert?.conflicts.total
  const changes = (
    <Changes
      key={current}
      range={range}
      view={kind === 'revert' ? { ...view, on } : view}
      onView={(next) => setView({ ...view, ...next })}
    />
  )

  const { title, confirm, input } = WORDS[kind]
  return (
    <dialog
      ref={dialog}
      className={kind}
      aria-label={title}
      onClose={() => go({ action: null }, { replace: true })}
    >
      <header>
        <h2>{title}</h2>
        <p className="muted clipped">
          <span className="mono">{shortId(commit.id)}</span> · {time(commit.timestamp)} · {titleOf(commit)}
        </p>
      </header>
      {hasCode(apply.error, 'COMMIT_CONFLICT') ? (
        <div className="notice warn" role="alert">
          <TriangleAlert />
          <p>
            The table changed after the preview, so nothing was done. This is a new preview. Confirm again to
            go ahead.
          </p>
        </div>
      ) : (
        apply.error && <Failed error={apply.error} />
      )}
      <Answered to={preview}>
        {() => {
          if (kind === 'tag')
            return <p>A tag names this snapshot, and keeps it from expiring. No row changes.</p>
          if (revert?.conflicts.total)
            return <Conflicts {...revert.conflicts} {...{ table, on }} commits={revert.conflictingCommits} />
          if (isIdle) return <p>Reverting this commit would change no row of today's table.</p>
          if (revert)
            return (
              <>
                <p>
                  A new commit will insert {counted(revert.insertedRows, 'row')}, update{' '}
                  {number(revert.updatedRows)} and delete {number(revert.deletedRows)}. Every later commit is
                  kept.
                </p>
                {changes}
              </>
            )
          return (
            <>
              <p>
                The table will hold the rows that it held at this commit.{' '}
                {format === 'delta'
                  ? 'Its columns go back too.'
                  : 'Its columns stay as they are now, unless it has been replaced since.'}{' '}
                Later commits are undone, but stay in the timeline until they expire. These rows will change:
              </p>
              {changes}
            </>
          )
        }}
      </Answered>
      <LineForm onSubmit={(text) => isReady && apply.mutate(text)}>
        {input ? (
          <input
            name="value"
            className="grow"
            aria-label={input}
            placeholder={input}
            required={kind === 'tag'}
            autoComplete="off"
          />
        ) : (
          <span className="grow" />
        )}
        <button type="button" onClick={() => dialog.current!.close()}>
          Cancel
        </button>
        <button type="submit" className="primary" aria-disabled={!isReady}>
          {apply.isPending ? 'Working…' : confirm}
        </button>
      </LineForm>
    </dialog>
  )
}

function Conflicts(
  props: Answer<'diffRows'> & { table: string; on: string[]; commits: readonly string[] },
): ReactNode {
  const { columns, items, total = 0, table, on, commits } = props
  return (
    <>
      <div className="notice bad" role="alert">
        <TriangleAlert />
        <p>
          This commit cannot be reverted, because later commits changed {number(total)} of the same rows. Roll
          back, or first revert these, in this order:
          {commits.map((id) => (
            <span key={id}>
              {' '}
              <CommitLink table={table} id={id} />
            </span>
          ))}
          .{total > items.length && ` These are the first ${items.length} of their changes.`}
        </p>
      </div>
      <RowGrid label="Later changes to the same rows" columns={columns} rows={items} on={on} />
    </>
  )
}
