import { LayoutGrid } from 'lucide-react'
import type { ReactNode } from 'react'
import { useAddress } from '../data/address.js'
import { useCall } from '../data/api.js'
import { bytes, counted, number, visible } from '../parts/format.js'
import { Listing, Pager } from '../parts/listing.js'
import { Bar } from '../parts/pieces.js'
import { Answered, Empty } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'

export function PartitionsTab({ table, at, description: { partitionBy } }: TabProps): ReactNode {
  const address = useAddress()
  const partitions = useCall('partitions', { table, at, offset: address.number('offset') })
  const layout =
    partitionBy.length > 0
      ? `New files are partitioned by ${partitionBy.join(', ')}`
      : 'New files are not partitioned'
  return (
    <div className="page fills">
      <Answered to={partitions}>
        {(page) =>
          page.total === 0 ? (
            <Empty icon={LayoutGrid} title="No partition has a file">
              {visible(layout)}.
            </Empty>
          ) : (
            <>
              <p className="muted">
                {counted(page.total!, 'partition')}. {visible(layout)}. Rows in files are counted before
                deletes.
              </p>
              <Listing
                label="Partitions"
                headings={[
                  'Partition',
                  '#Rows in files',
                  '#Data files',
                  '#Delete files',
                  '#Size',
                  'Against the largest',
                ]}
              >
                {page.items.map((each, index) => (
                  <tr key={index}>
                    <td className="mono">
                      {visible(each.partition) || <i className="absent">unpartitioned</i>}
                    </td>
                    <td className="number">{number(each.recordCount)}</td>
                    <td className="number">{number(each.fileCount)}</td>
                    <td className="number">{number(each.deleteFileCount)}</td>
                    <td className="number">{bytes(each.sizeInBytes)}</td>
                    <td>
                      <Bar share={each.sizeInBytes / page.largestBytes} />
                    </td>
                  </tr>
                ))}
              </Listing>
              <Pager page={page} onMove={(offset) => address.go({ offset })} />
            </>
          )
        }
      </Answered>
    </div>
  )
}
