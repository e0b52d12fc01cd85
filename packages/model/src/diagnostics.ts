import { channel } from 'node:diagnostics_channel'

/** A commit has landed. */
export interface CommitEvent {
  readonly table: string
  /** On Iceberg, the snapshot that it added, if any. */
  readonly snapshotId?: bigint
  /** On Delta Lake. */
  readonly version?: number
  readonly operation: string | null
  readonly attempts: number
  /** From its first attempt to its landing. */
  readonly durationMs: number
}

/** A commit is about to be tried again. */
export interface RetryEvent {
  readonly table: string
  /** After a `conflict` the work is done again. After a `lost-race`, only the commit is. */
  readonly reason: 'lost-race' | 'conflict'
  readonly failedAttempts: number
}

/** A wait has ended: a commit's for other writers, or a write's for room in its writer. */
export interface WaitEvent {
  readonly table: string
  readonly reason: 'turn' | 'back-off' | 'back-pressure'
  readonly durationMs: number
}

/** The jobs of upkeep. */
export type UpkeepTask =
  'compact' | 'checkpoint' | 'thin' | 'delete-files' | 'vacuum' | 'remove-orphans' | 'lease' | 'maintain'

/** A job of upkeep has changed something. */
export interface UpkeepEvent {
  readonly table: string
  readonly task: UpkeepTask
  readonly durationMs: number
  /** What it did, such as `removedFiles` or `deletedBytes`. */
  readonly counts: Readonly<Record<string, number>>
}

/** A job of upkeep has failed, and will be tried again. No write fails for it. */
export interface UpkeepErrorEvent {
  readonly table: string
  readonly task: UpkeepTask
  readonly error: unknown
}

/** The messages on `node:diagnostics_channel`, by the name of their channel. */
export interface DiagnosticEvents {
  'firnlake:commit': CommitEvent
  'firnlake:retry': RetryEvent
  'firnlake:wait': WaitEvent
  'firnlake:upkeep': UpkeepEvent
  'firnlake:upkeep-error': UpkeepErrorEvent
}

/** Publishes an event, and says whether anyone was listening. */
export function publish<Name extends keyof DiagnosticEvents>(
  name: Name,
  event: DiagnosticEvents[Name],
): boolean {
  const { hasSubscribers } = channel(name)
  if (hasSubscribers) channel(name).publish(event)
  return hasSubscribers
}
