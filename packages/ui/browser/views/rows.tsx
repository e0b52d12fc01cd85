import { Rows3 } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { useAddress } from '../data/address.js'
import { useCall } from '../data/api.js'
import { LineForm } from '../parts/form.js'
import { counted } from '../parts/format.js'
import { Pager } from '../parts/listing.js'
import { RowGrid } from '../parts/row-grid.js'
import { Answered, Empty, Inline } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'

export function RowsTab({ table, at }: TabProps): ReactNode {
  const { get, number, go } = useAddress()
  const [where, offset] = [get('where'), number('offset')]
  const [typed, setTyped] = useState('')
  // The browser's Back button brings an earlier condition back.
  useEffect(() => setTyped(where ?? ''), [where])
  const rows = useCall('rows', { table, at, where, offset })
  const count = useCall('count', { table, at, where })
  return (
    <div className="page fills">
      <LineForm onSubmit={(text) => go({ where: text.trim() || null, offset: null })}>
        <input
          name="value"
          className="mono grow"
          aria-label="Condition"
          placeholder="A condition, such as amount > 100 AND country = 'DE'"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          spellCheck={false}
        />
        <button type="submit">Filter</button>
        <span className="muted">
          {!count.error && <Inline of={count}>{(total) => counted(total, 'row')}</Inline>}
        </span>
      </LineForm>
      <Answered to={rows}>
        {(page) =>
          page.total === 0 ? (
            <Empty icon={Rows3} title={where ? 'No row meets this condition' : 'The table has no rows'} />
          ) : (
            <>
              <RowGrid label="Rows" columns={page.columns} rows={page.items} />
              <Pager
                page={page}
                total={count.isPlaceholderData ? undefined : count.data}
                onMove={(offset) => go({ offset })}
              />
            </>
          )
        }
      </Answered>
    </div>
  )
}
