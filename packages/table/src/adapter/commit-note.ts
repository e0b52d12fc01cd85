import { invalidArgument, show } from '@firnlake/model/errors'

/** Why a commit was made, and by whom, for the table's history. */
export interface CommitNote {
  /** At most 1,000 characters. */
  readonly message?: string
  /** At most 200 characters. It is stored as given, and proves nothing. */
  readonly author?: string
}

/** The names of those options. */
export const NOTE_OPTIONS = ['message', 'author'] as const

/** An Iceberg commit writes the summary of every snapshot again, so a long message would slow all later commits. */
const MAX_LENGTH = { message: 1000, author: 200 }

/** Checks the `message` and `author` among some options. */
export function checkNote(options: CommitNote): void {
  for (const name of NOTE_OPTIONS) {
    const text: unknown = options[name]
    if (text === undefined) continue
    // Half a surrogate pair would make the metadata unreadable to engines with a strict JSON parser.
    if (typeof text !== 'string' || /\p{Surrogate}/u.test(text))
      throw invalidArgument(`${name} takes valid Unicode text, but got ${show(text)}.`)
    const { length } = [...text]
    if (length > MAX_LENGTH[name])
      throw invalidArgument(
        `${name} takes at most ${MAX_LENGTH[name]} characters, but got ${length}. Shorten it.`,
      )
  }
}

/** Just the `message` and `author` of some options, or else those of `defaults`. Empty text counts as none. */
export function noteOf({ message, author }: CommitNote, defaults: CommitNote = {}): CommitNote {
  return { message: message || defaults.message || undefined, author: author || defaults.author || undefined }
}
