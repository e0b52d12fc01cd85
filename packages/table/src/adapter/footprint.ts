/** What a format knows of where a table's bytes are. */
export type Footprint = Record<string, never>
