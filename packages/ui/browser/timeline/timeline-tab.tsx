import { useMutation } from '@tanstack/react-query'
import { GitCommitVertical } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { useAddress } from '../data/address.js'
import { type Answer, call, useCall } from '../data/api.js'
import { LineForm } from '../parts/form.js'
import { counted, visible, zoneAt } from '../parts/format.js'
import { Answered, Empty, Failed, Loading } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'
import { CommitDetails, Comparison } from './commit-details.js'
import { CommitList } from './commit-list.js'

/** The timeline, beside the commit or the two commits that the address names. */
export function TimelineTab(props: TabProps): ReactNode {
  const { data, error, refetch } = useCall('timeline', { table: props.table, limit: 1 })
  if (!data) return error ? <Failed error={error} onRetry={refetch} /> : <Loading />
  const [newest] = data.items
  if (!newest)
    return (
      <Empty icon={GitCommitVertical} title="No commits yet">
        The first write to this table will appear here by itself.
      </Empty>
    )
  return <Timeline {...props} timeline={data} newest={newest.kind === 'commit' ? newest.id : newest.to} />
}

function Timeline(props: TabProps & { timeline: Answer<'timeline'>; newest: string }): ReactNode {
  const { table, timeline, newest } = props
  const { get, go } = useAddress()
  const [named, other] = [get('commit'), get('with')]
  const id = named ?? newest
  // The newest commit is written into the address, so that a later one does not replace it while it is being read.
  useEffect(() => void (named || go({ commit: newest }, { replace: true })))

  const [isPicking, setPicking] = useState(false)
  const first = useCall('commit', { table, commit: id }, { placeholderData: undefined })
  const second = useCall('commit', { table, commit: other ?? id }, { placeholderData: undefined })
  function choose(chosen: string, asSecond = false, movedFrom?: string): void {
    const pair =
      (asSecond || isPicking) && chosen !== id
        ? { with: chosen, moved: null }
        : { commit: chosen, with: movedFrom, moved: movedFrom && 'yes' }
    go({ ...pair, offset: null, type: null })
    setPicking(false)
  }
  const jump = useMutation({
    mutationFn: (local: string) => call('commitAt', { table, time: new Date(local).toISOString() }),
    onSuccess: (found) => found && choose(found),
  })

  return (
    <div className="split">
      <section className="timeline" aria-label="Timeline">
        <header>
          <LineForm onSubmit={jump.mutate}>
            <input
              name="value"
              type="datetime-local"
              className="grow"
              aria-label={`Time in ${zoneAt(new Date())}`}
              max="9999-12-31T23:59"
              required
            />
            <button type="submit">Jump to time</button>
            {timeline.refs.length > 1 && (
              <select
                aria-label="Go to a branch or tag"
                value=""
                onChange={({ target }) => choose(target.value)}
              >
                <option value="">Branch or tag</option>
                {timeline.refs.map(({ name, type, snapshotId }) => (
                  <option key={name} value={snapshotId}>
                    {visible(name)} ({type})
                  </option>
                ))}
              </select>
            )}
          </LineForm>
        </header>
        {jump.error && <Failed error={jump.error} />}
        {isPicking && (
          <div className="notice past" role="status">
            <p>Choose the commit to compare with.</p>
            <button type="button" onClick={() => setPicking(false)}>
              Cancel
            </button>
          </div>
        )}
        <CommitList
          table={table}
          total={timeline.total!}
          chosen={other ? [id, other] : [id]}
          shown={second.data}
          onChoose={choose}
        />
        <footer className="line muted">
          <span className="grow">
            {counted(timeline.commits, timeline.format === 'delta' ? 'version' : 'snapshot')}
          </span>
          <span>
            <kbd>↑</kbd> <kbd>↓</kbd> move, <kbd>Enter</kbd> opens, <kbd>Shift</kbd> compares
          </span>
        </footer>
      </section>
      <section className="details" aria-label="Chosen commit">
        {/* After an erasure, the same commits have other rows. */}
        <Answered key={`${id} ${other} ${first.data?.lastErasure}`} to={first}>
          {(commit) =>
            other ? (
              <Answered to={second}>
                {(paired) => <Comparison table={table} commits={[commit, paired]} />}
              </Answered>
            ) : (
              <CommitDetails
                {...props}
                commit={commit}
                onCompare={() => {
                  setPicking(true)
                  document.querySelector<HTMLElement>('.commits')!.focus()
                }}
              />
            )
          }
        </Answered>
      </section>
    </div>
  )
}
