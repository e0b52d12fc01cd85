import type { Command } from 'commander'

/** The flags that say why a commit was made, and by whom. The API takes them as they are. */
export interface NoteFlags {
  readonly message?: string
  readonly author?: string
}

/** Gives a command that writes the `NoteFlags`. */
export function withNoteFlags(command: Command): Command {
  return command
    .option('-m, --message <text>', "why, for the table's history")
    .option('--author <name>', "who, for the table's history")
}
