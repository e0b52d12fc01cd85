import type { TableBytes } from '@firnlake/firnlake'
import type { ReactNode } from 'react'
import { useAddress } from '../data/address.js'
import { type Answer, COSTLY, useCall } from '../data/api.js'
import { bytes, counted, number, time, visible } from '../parts/format.js'
import { Listing, Pager } from '../parts/listing.js'
import { Badge, Bar, Card } from '../parts/pieces.js'
import { Answered } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'

type Health = Answer<'health'>

const KINDS: Readonly<Record<Exclude<keyof TableBytes, 'total'>, string>> = {
  data: 'Current data files',
  deletes: 'Current delete files',
  history: 'Only in history, tags and branches',
  metadata: 'Metadata',
  thinned: 'Of thinned commits',
  orphans: 'Listed by no commit',
  other: 'Other files',
}

export function StorageTab({ table, description }: TabProps): ReactNode {
  const health = useCall('health', { table }, COSTLY)
  return (
    <div className="page">
      <Answered to={health}>
        {(found) => (
          <div className="halves">
            <Bytes {...found} />
            <div className="stack">
              <Findings {...found} />
              <FileSizes {...found} />
            </div>
          </div>
        )}
      </Answered>
      <Vacuum table={table} location={description.location} />
    </div>
  )
}

function Bytes({ bytes: sizes }: Health): ReactNode {
  const kinds = Object.keys(KINDS) as (keyof typeof KINDS)[]
  return (
    <Card title="Where the bytes are" aside={`${bytes(sizes.total)} in all`}>
      <div className="shares">
        {kinds.map(
          (kind) => sizes[kind] > 0 && <span key={kind} data-kind={kind} style={{ flexGrow: sizes[kind] }} />,
        )}
      </div>
      <ul className="entries">
        {kinds.map((kind) => (
          <li key={kind} className="line">
            <span className="swatch" data-kind={kind} />
            <span className="grow">{KINDS[kind]}</span>
            <span className="number">{bytes(sizes[kind])}</span>
          </li>
        ))}
      </ul>
    </Card>
  )
}

function Findings({ warnings, advice, restorable }: Health): ReactNode {
  return (
    <Card title="Health" aside={restorable && `Restorable back to ${time(restorable.since)}`}>
      <ul className="entries">
        {warnings.map(({ message }) => (
          <li key={message}>
            <Badge tone="bad">Check</Badge> {visible(message)}
          </li>
        ))}
        {advice.map(({ reason, command }) => (
          <li key={reason}>
            <p>
              <Badge tone="warn">Upkeep due</Badge> {visible(reason)}
            </p>
            <code>{visible(command)}</code>
          </li>
        ))}
        {warnings.length + advice.length === 0 && (
          <li>
            <Badge tone="good">Healthy</Badge> The table needs nothing.
          </li>
        )}
      </ul>
    </Card>
  )
}

function FileSizes({ files }: Health): ReactNode {
  return (
    <Card
      title="Sizes of data files"
      aside={`${counted(files.dataFiles, 'file')}, aiming for ${bytes(files.targetFileBytes)}`}
    >
      <ul className="entries">
        {files.sizes.map(({ from, below, files: count }) => (
          <li key={from} className="line">
            <span className="grow">
              {bytes(from)} to {bytes(below)}
            </span>
            <span className="number">{number(count)}</span>
            <Bar share={count / files.dataFiles} />
          </li>
        ))}
      </ul>
    </Card>
  )
}

function Vacuum({ table, location }: { table: string; location: string }): ReactNode {
  const address = useAddress()
  const vacuum = useCall('vacuum', { table, offset: address.number('offset') }, COSTLY)
  return (
    <Card title="What the next vacuum would remove" aside="A dry run, which deletes nothing">
      <Answered to={vacuum}>
        {({ expiredSnapshots, expiredRefs, deletedFiles, deletedBytes, files }) => (
          <>
            <p>
              {expiredSnapshots + expiredRefs.length + deletedFiles === 0
                ? 'Nothing. No unneeded file or commit is older than the retention period.'
                : `${counted(deletedFiles, 'file')}, which frees ${bytes(deletedBytes)}.`}
              {expiredSnapshots > 0 && ` ${counted(expiredSnapshots, 'snapshot')} would expire.`}
              {expiredRefs.length > 0 && ` So would ${visible(expiredRefs.join(', '))}.`}
            </p>
            {files.total! > 0 && (
              <Listing label="Unneeded files" headings={['File', 'Outcome']}>
                {files.items.map(({ file, keptBecause }) => (
                  <tr key={file}>
                    <td className="mono">
                      {visible(file.split(`${location.replace(/^file:(\/\/)?/, '')}/`).at(-1)!)}
                    </td>
                    <td className="wraps">
                      {keptBecause ? `Would stay: ${visible(keptBecause)}` : 'Would go'}
                    </td>
                  </tr>
                ))}
              </Listing>
            )}
            <Pager page={files} onMove={(offset) => address.go({ offset })} />
          </>
        )}
      </Answered>
    </Card>
  )
}
