import { ChevronDown, ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { useAddress } from '../data/address.js'
import { type Answer, useCall } from '../data/api.js'
import { bytes, fileName, number, visible } from '../parts/format.js'
import { Listing, Pager } from '../parts/listing.js'
import { Badge, Card, CommitLink } from '../parts/pieces.js'
import { RowGrid } from '../parts/row-grid.js'
import { Answered } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'

const STATISTICS = ['Column', 'Lower bound', 'Upper bound', 'Nulls', 'Bytes'].map((name) => ({
  name,
  type: '',
}))

/** From a snapshot down to its manifests, their files, and each file's statistics. */
export function FilesTab(props: TabProps): ReactNode {
  const address = useAddress()
  const [{ table, at, description }, manifest] = [props, address.get('manifest')]
  const files = useCall('files', { table, at, manifest, offset: address.number('offset') })
  const allFiles = (
    <Link href={address.with({ manifest: null, offset: null })}>Show the files of all manifests</Link>
  )
  return (
    <div className="page">
      {description.format === 'iceberg' ? (
        <Manifests {...props} />
      ) : (
        <p className="muted">Delta Lake has no manifests. Its log lists the files itself.</p>
      )}
      <Card
        title={manifest ? `Files in ${visible(fileName(manifest))}` : 'Files'}
        aside={manifest && allFiles}
      >
        <Answered to={files}>
          {(page) =>
            page.total === 0 ? (
              <p className="muted">
                {manifest ? 'It lists no live file of this snapshot.' : 'There are no files.'}
              </p>
            ) : (
              <>
                <Listing
                  label="Data and delete files"
                  headings={[
                    'File',
                    'Holds',
                    'Partition',
                    '#Rows in file',
                    '#Size',
                    description.format === 'iceberg' && 'Added by',
                  ].filter(Boolean)}
                >
                  {page.items.map((file, index) => (
                    <FileRow key={index} table={table} file={file} />
                  ))}
                </Listing>
                <Pager page={page} onMove={(offset) => address.go({ offset })} />
              </>
            )
          }
        </Answered>
      </Card>
    </div>
  )
}

function Manifests({ table, at }: TabProps): ReactNode {
  const address = useAddress()
  const manifests = useCall('manifests', { table, at, offset: address.number('manifests') })
  const list = manifests.data?.manifestList
  return (
    <Card title="Manifests" aside={list && <span title={list}>listed in {visible(fileName(list))}</span>}>
      <Answered to={manifests}>
        {(page) =>
          page.total === 0 ? (
            <p className="muted">There are no manifests.</p>
          ) : (
            <div className="short">
              <Listing
                label="Manifest files"
                headings={['Manifest', 'Lists', '#Files added', '#Kept', '#Removed', '#Size', 'Added by']}
              >
                {page.items.map(({ path, ...each }) => (
                  <tr key={path} aria-current={path === address.get('manifest')}>
                    <td className="mono">
                      <Link href={address.with({ manifest: path, offset: null })} title={path}>
                        {visible(fileName(path))}
                      </Link>
                    </td>
                    <td>
                      <Badge>{each.content}</Badge>
                    </td>
                    <td className="number">{number(each.addedFiles)}</td>
                    <td className="number">{number(each.existingFiles)}</td>
                    <td className="number">{number(each.deletedFiles)}</td>
                    <td className="number">{bytes(each.sizeInBytes)}</td>
                    <td>
                      <CommitLink table={table} id={each.addedSnapshotId} />
                    </td>
                  </tr>
                ))}
              </Listing>
              <Pager page={page} onMove={(manifests) => address.go({ manifests })} />
            </div>
          )
        }
      </Answered>
    </Card>
  )
}

function FileRow({ table, file }: { table: string; file: Answer<'files'>['items'][number] }): ReactNode {
  const address = useAddress()
  const isOpen = address.get('file') === file.path
  return (
    <>
      <tr aria-current={isOpen}>
        <td className="mono">
          <Link href={address.with({ file: isOpen ? null : file.path })} aria-expanded={isOpen} replace>
            {isOpen ? <ChevronDown /> : <ChevronRight />} {visible(fileName(file.path))}
          </Link>
        </td>
        <td>
          <Badge>{file.content.replace('-', ' ')}</Badge>
        </td>
        <td className="mono">{visible(file.partition)}</td>
        <td className="number">{number(file.recordCount)}</td>
        <td className="number">{bytes(file.sizeInBytes)}</td>
        {file.snapshotId && (
          <td>
            <CommitLink table={table} id={file.snapshotId} />
          </td>
        )}
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={6} className="wraps">
            <div className="stack">
              <span className="mono muted">{visible(file.path)}</span>
              {file.statistics.length === 0 ? (
                'The table has no statistics of its columns.'
              ) : (
                <RowGrid label="Statistics" columns={STATISTICS} rows={file.statistics} />
              )}
            </div>
          </td>
        </tr>
      )}
    </>
  )
}
