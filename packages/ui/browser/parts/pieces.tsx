import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { href } from '../data/address.js'
import { shortId, visible } from './format.js'

export type Tone = 'plain' | 'accent' | 'good' | 'warn' | 'bad' | 'violet'

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>
}

export function FormatBadge({ format }: { format: string }): ReactNode {
  return <Badge>{format === 'delta' ? 'Delta Lake' : 'Iceberg'}</Badge>
}

export function Card(props: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <span className="muted">{props.aside}</span>
      </header>
      {props.children}
    </section>
  )
}

/** Names with their values. */
export function Facts({ of }: { of: Readonly<Record<string, string>> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{visible(name)}</dt>
          <dd>{visible(value)}</dd>
        </div>
      ))}
    </dl>
  )
}

export function CommitLink({ table, id }: { table: string; id: string }): ReactNode {
  return (
    <Link className="mono" href={href('/timeline', { table, commit: id })} title={id}>
      {shortId(id)}
    </Link>
  )
}

/** A share from 0 to 1, beside the number that it pictures. */
export function Bar({ share }: { share: number }): ReactNode {
  return (
    <span className="bar">
      <span style={{ width: `${100 * (share || 0)}%` }} />
    </span>
  )
}
