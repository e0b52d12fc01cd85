import type { UseQueryResult } from '@tanstack/react-query'
import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { visible } from './format.js'

export function Loading({ children = 'Loading…' }: { children?: ReactNode }): ReactNode {
  return (
    <p className="loading" role="status">
      <LoaderCircle /> {children}
    </p>
  )
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon />
      <h3>{props.title}</h3>
      <div>{props.children}</div>
    </div>
  )
}

export function Failed({ error, onRetry }: { error: Error; onRetry?: () => void }): ReactNode {
  return (
    <div className="notice bad" role="alert">
      <CircleAlert />
      <p>{visible(error.message)}</p>
      {onRetry && (
        <button type="button" onClick={() => onRetry()}>
          Try again
        </button>
      )}
    </div>
  )
}

/** A call's answer, or why there is none. An answer to the request before this one is dimmed. */
export function Answered<Data>(props: {
  to: UseQueryResult<Data>
  children: (data: Data) => ReactNode
}): ReactNode {
  const { data, error, isPlaceholderData, refetch } = props.to
  if (error) return <Failed error={error} onRetry={refetch} />
  if (data === undefined) return <Loading />
  return (
    <div className="answer" aria-busy={isPlaceholderData}>
      {props.children(data)}
    </div>
  )
}

/** The same, for a few words within a line. */
export function Inline<Data>(props: {
  of: UseQueryResult<Data>
  children: (data: Data) => ReactNode
}): ReactNode {
  const { data, error, isPlaceholderData } = props.of
  if (error)
    return (
      <span className="muted" title={error.message}>
        unknown
      </span>
    )
  if (data === undefined || isPlaceholderData)
    return <span className="skeleton" role="img" aria-label="Loading" />
  return props.children(data)
}
