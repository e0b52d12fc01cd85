import type { IcebergField, IcebergType } from '@firnlake/firnlake'
import type { ReactNode } from 'react'
import type { Column } from '../../src/protocol/answers.js'
import { useCall } from '../data/api.js'
import { time, visible } from '../parts/format.js'
import { Listing } from '../parts/listing.js'
import { Badge, Card, CommitLink, Facts } from '../parts/pieces.js'
import { Answered } from '../parts/states.js'
import type { TabProps } from '../parts/tab.js'

type Field = Pick<IcebergField, 'id' | 'name' | 'required' | 'type' | 'doc'>

export function SchemaTab({ table, description }: TabProps): ReactNode {
  const { schema, partitionBy, sortBy, properties, location, format, formatVersion } = description
  const changes = useCall('schemaChanges', { table })
  const keys = schema['identifier-field-ids'] ?? []
  const rowsOf = ({ id, name, type, required, doc = '' }: Field, depth: number): ReactNode[] => [
    <tr key={id}>
      <td className="mono">
        <span style={{ marginLeft: 20 * depth }}>{visible(name)}</span>
      </td>
      <td className="mono muted">{typeof type === 'string' ? type : type.type}</td>
      <td>
        {keys.includes(id) && <Badge tone="accent">key</Badge>} {required && <Badge>not null</Badge>}
      </td>
      <td className="wraps">{visible(doc)}</td>
    </tr>,
    ...fieldsIn(type).flatMap((field) => rowsOf(field, depth + 1)),
  ]
  return (
    <div className="page halves">
      <Card title="Columns">
        <Listing label="Fields" headings={['Name', 'Type', 'Rules', 'Description']}>
          {schema.fields.flatMap((field) => rowsOf(field, 0))}
        </Listing>
      </Card>
      <div className="stack">
        <Card title="Changes to the columns">
          <Answered to={changes}>
            {(found) => (
              <ul className="entries">
                {found.length === 0 && (
                  <li className="muted">The columns are the same in all the history that is kept.</li>
                )}
                {found.map(({ commit, columns }) => (
                  <li key={commit?.id ?? ''}>
                    {columns.map((column, index) => (
                      <ColumnChange key={index} {...column} />
                    ))}
                    <small className="muted">
                      {commit ? (
                        <>
                          First seen in <CommitLink table={table} id={commit.id} />, {time(commit.timestamp)}
                        </>
                      ) : (
                        'Since the current commit'
                      )}
                    </small>
                  </li>
                ))}
              </ul>
            )}
          </Answered>
        </Card>
        <Card title="Definition">
          <Facts
            of={{
              Format:
                format === 'delta'
                  ? `Delta Lake, writer version ${formatVersion}`
                  : `Iceberg, version ${formatVersion}`,
              'Partitioned by': partitionBy.join(', ') || 'nothing',
              'Sorted by': sortBy.join(', ') || 'nothing',
              Location: location,
            }}
          />
        </Card>
        {Object.keys(properties).length > 0 && (
          <Card title="Properties">
            <Facts of={properties} />
          </Card>
        )}
      </div>
    </div>
  )
}

function ColumnChange({ name, type, change, before }: Column): ReactNode {
  return (
    <p>
      <Badge tone={change === 'added' ? 'good' : change === 'dropped' ? 'bad' : 'violet'}>{change}</Badge>{' '}
      <span className="mono">
        {visible(`${before ? `${before.name} ${before.type} → ` : ''}${name} ${type}`)}
      </span>
    </p>
  )
}

function fieldsIn(type: IcebergType): readonly Field[] {
  if (typeof type === 'string') return []
  if (type.type === 'struct') return type.fields
  if (type.type === 'list')
    return [
      { id: type['element-id'], name: 'element', type: type.element, required: type['element-required'] },
    ]
  return [
    { id: type['key-id'], name: 'key', type: type.key, required: true },
    { id: type['value-id'], name: 'value', type: type.value, required: type['value-required'] },
  ]
}
