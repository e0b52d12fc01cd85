/** Where a format keeps its consumers and `txn` applications. */
export type PositionStore = Record<string, never>
