/** What a commit did to a table's rows. A row that only moved to another file is not counted. `null` means not known. */
export interface RowChanges {
  readonly insertedRows: number | null
  /** The rows that an update applied to, even those that had the new values already. */
  readonly updatedRows: number | null
  readonly deletedRows: number | null
  /** How much the table's row count changed. It is often known when the others are not. */
  readonly netRows: number | null
}

/** Some of those counts. A missing one is `NaN`, so that a sum with it is missing too. */
export type PartialCounts = { readonly [Name in keyof RowChanges]?: number }

/** All that follows from some counts, given that the net change is the inserts less the deletes. */
export function rowChanges(known: PartialCounts): RowChanges {
  const { insertedRows = Number.NaN, updatedRows, deletedRows = Number.NaN, netRows = Number.NaN } = known
  const [inserted, deleted] = [
    Number.isNaN(insertedRows) ? deletedRows + netRows : insertedRows,
    Number.isNaN(deletedRows) ? insertedRows - netRows : deletedRows,
  ]
  const net = Number.isNaN(netRows) ? inserted - deleted : netRows
  // A writer's own metrics can be wrong. The net change comes from its files, so that is what stands.
  const isSound = !(inserted < 0 || deleted < 0 || Math.abs(inserted - deleted - net) > 0)
  const orNull = (count = Number.NaN): number | null => (Number.isSafeInteger(count) ? count + 0 : null)
  const ifSound = (count?: number): number | null => (isSound ? orNull(count) : null)
  return {
    insertedRows: ifSound(inserted),
    updatedRows: ifSound(updatedRows),
    deletedRows: ifSound(deleted),
    netRows: orNull(net),
  }
}

/** The counts of a commit that updates no row. */
export function withoutUpdates(insertedRows: number, deletedRows: number): PartialCounts {
  return { insertedRows, updatedRows: 0, deletedRows }
}

/** The totals of several changes. */
export function sumOfChanges(changes: readonly RowChanges[]): Required<PartialCounts> {
  const sum = (name: keyof RowChanges): number =>
    changes.reduce((total, each) => total + (each[name] ?? Number.NaN), 0)
  return {
    insertedRows: sum('insertedRows'),
    updatedRows: sum('updatedRows'),
    deletedRows: sum('deletedRows'),
    netRows: sum('netRows'),
  }
}

/** A count that some writer stored as text, or `NaN`. */
export function storedCount(text: string | undefined): number {
  return /^\d+$/.test(text ?? '') ? Number(text) : Number.NaN
}
