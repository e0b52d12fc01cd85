export const TABLES = ['x', 'y']

/** So few that writers keep meeting on the same rows. */
export const LAST_KEY = 5

/** Creates the tables, each with its own draw of format version, partitioning and write modes. */
export async function createTables(catalog, random, properties = {}) {
  const mode = () => random.pick(['copy-on-write', 'merge-on-read'])
  for (const name of TABLES) {
    await catalog.createTable(`db.${name}`, {
      schema: { key: 'int not null', value: 'int' },
      partitionBy: random.pick([[], [], ['truncate(3, key)']]),
      properties: onlySet({
        'format-version': random.weighted({ 1: 1, 2: 4, 3: 4 }),
        'write.delete.mode': mode(),
        'write.update.mode': mode(),
        'write.merge.mode': mode(),
        // The low values bring manifest merging and the deletion of old metadata into a short run.
        'commit.manifest.min-count-to-merge': random.pick(['2', '100']),
        'write.metadata.previous-versions-max': random.pick(['1', '100']),
        ...properties,
      }),
    })
  }
}

/** A property that is `undefined` is left at its default. */
export function onlySet(properties) {
  return Object.fromEntries(Object.entries(properties).filter(([, value]) => value !== undefined))
}

/** The rows of a scan, in a form that can be compared. */
export async function rowsOf(table, options) {
  return spell(await table.scan(options).toArray())
}

export function spell(rows) {
  return rows
    .map(({ key, value }) => `${key}:${value}`)
    .sort()
    .join(' ')
}
