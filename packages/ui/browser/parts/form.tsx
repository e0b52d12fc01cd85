import type { ReactNode } from 'react'

/** A line of controls, of which one input is named `value`. */
export function LineForm(props: { onSubmit: (value: string) => void; children: ReactNode }): ReactNode {
  return (
    <form
      className="line"
      onSubmit={(event) => {
        event.preventDefault()
        props.onSubmit(String(new FormData(event.currentTarget).get('value') ?? ''))
      }}
    >
      {props.children}
    </form>
  )
}
