import { Equal, KeyRound } from 'lucide-react'
import { type ReactNode, useId } from 'react'
import { FIXED, useCall } from '../data/api.js'
import { number, visible } from '../parts/format.js'
import { Pager } from '../parts/listing.js'
import { RowGrid } from '../parts/row-grid.js'
import { Answered, Empty, Inline } from '../parts/states.js'

export interface Range {
  readonly table: string
  readonly from: string | null
  readonly to: string
  readonly asRevert?: boolean
}

/** Which of the changes are shown. Without `on`, rows are matched by the key that the server suggests. */
export type ChangesView = {
  readonly on?: readonly string[]
  readonly type?: 'insert' | 'update' | 'delete'
  readonly offset?: number
}

interface Props {
  readonly range: Range
  readonly view: ChangesView
  onView(view: ChangesView): void
}

const TYPES = [
  ['insert', 'insertedRows', 'inserted'],
  ['update', 'updatedRows', 'updated'],
  ['delete', 'deletedRows', 'deleted'],
] as const

/** The rows that differ between two commits, with their changed cells marked. */
export function Changes(props: Props): ReactNode {
  const key = useCall('diffKey', props.range, FIXED)
  return (
    <Answered to={key}>
      {({ choices, suggested }) => (
        <KeyedChanges {...props} choices={choices} on={[...(props.view.on ?? suggested)]} />
      )}
    </Answered>
  )
}

function KeyedChanges({
  range,
  view,
  onView,
  choices,
  on,
}: Props & { choices: readonly string[]; on: string[] }): ReactNode {
  const { type, offset } = view
  const rows = useCall('diffRows', { ...range, on, type, offset }, FIXED)
  const summary = useCall('diffSummary', { ...range, on }, FIXED)
  const changedColumns = Object.entries((!summary.isPlaceholderData && summary.data?.changedColumns) || {})
  const setKey = (on: readonly string[]): void => onView({ on, type: undefined, offset: 0 })
  return (
    <>
      <div className="line flows">
        <fieldset className="segments" aria-label="Kind of change">
          <button type="button" aria-pressed={!type} onClick={() => onView({ type: undefined, offset: 0 })}>
            All changes
          </button>
          {TYPES.map(([each, count, verb]) => (
            <button
              key={each}
              type="button"
              aria-pressed={type === each}
              onClick={() => onView({ type: each, offset: 0 })}
            >
              <b className={each}>
                <Inline of={summary}>{(counts) => number(counts[count])}</Inline>
              </b>{' '}
              {verb}
            </button>
          ))}
        </fieldset>
        <span className="muted clipped grow">
          {changedColumns.length > 0 &&
            visible(
              `Changed: ${changedColumns.map(([name, count]) => `${name} (${number(count)})`).join(', ')}`,
            )}
        </span>
        <KeyPicker choices={choices} on={on} onChange={setKey} />
      </div>
      {on.length === 0 && summary.data && summary.data.insertedRows > 0 && summary.data.deletedRows > 0 && (
        <p className="muted">
          Without a key, an updated row shows as deleted and inserted. Choose one to see changed cells.
        </p>
      )}
      <Answered to={rows}>
        {(page) =>
          page.total === 0 ? (
            <Empty icon={Equal} title={type ? 'No row changed in this way' : 'No row changed'} />
          ) : (
            <>
              <RowGrid label="Changed rows" columns={page.columns} rows={page.items} on={on} />
              <Pager
                page={page}
                total={totalOf(summary.isPlaceholderData ? undefined : summary.data, type)}
                onMove={(offset) => onView({ offset })}
              />
            </>
          )
        }
      </Answered>
    </>
  )
}

function totalOf(
  counts: Readonly<Record<(typeof TYPES)[number][1], number>> | undefined,
  type: ChangesView['type'],
): number | undefined {
  return (
    counts && TYPES.reduce((sum, [each, count]) => sum + ((type ?? each) === each ? counts[count] : 0), 0)
  )
}

function KeyPicker(props: {
  choices: readonly string[]
  on: readonly string[]
  onChange: (on: string[]) => void
}): ReactNode {
  const [id, { choices, on }] = [useId(), props]
  return (
    <>
      <button type="button" popoverTarget={id} className="key">
        <KeyRound />{' '}
        <span className="clipped">{on.length > 0 ? `Key: ${visible(on.join(', '))}` : 'Choose a key'}</span>
      </button>
      <fieldset id={id} popover="auto">
        <legend>The columns that identify a row</legend>
        {[...new Set([...choices, ...on])].map((name) => (
          <label key={name} className="line mono">
            <input
              type="checkbox"
              checked={on.includes(name)}
              onChange={({ target }) =>
                props.onChange(target.checked ? [...on, name] : on.filter((each) => each !== name))
              }
            />
            {visible(name)}
          </label>
        ))}
      </fieldset>
    </>
  )
}
