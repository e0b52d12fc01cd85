// Each export takes the `Warehouse`, and returns a Mermaid diagram of the table as it is then.
import { basename } from 'node:path'
import { fenced, kindOf, month } from './text.mjs'

const DELETED = 2
/** Keeps each file's name on one line. */
const WIDE_BOXES = '%%{init: {"flowchart": {"wrappingWidth": 300}}}%%'

function mermaid(warehouse, heading, lines) {
  return fenced('mermaid', [heading, ...lines.map((line) => `  ${warehouse.shorten(line)}`)])
}

/** Which file names which, from the catalog down to the data files of every snapshot. */
export async function tree(warehouse) {
  const lines = []
  const nodes = []
  function node(path, note = '') {
    if (!nodes.includes(path))
      lines.push(`f${nodes.push(path) - 1}["<b>${kindOf(path)}</b>${note}<br>${basename(path)}"]`)
    return `f${nodes.indexOf(path)}`
  }
  const top = node(warehouse.pointer())
  lines.push(`catalog[("<b>catalog</b>")] --> ${top}`)
  for (const snapshot of warehouse.metadata().snapshots) {
    const list = node(snapshot['manifest-list'])
    const isCurrent = snapshot['snapshot-id'] === warehouse.currentSnapshot()['snapshot-id']
    lines.push(`${top} -->|"snapshot ${snapshot['snapshot-id']}${isCurrent ? ', current' : ''}"| ${list}`)
    for (const { manifest_path: path } of await warehouse.records(snapshot['manifest-list'])) {
      const manifest = node(path)
      lines.push(`${list} --> ${manifest}`)
      for (const { status, data_file: file } of await warehouse.records(path))
        if (status !== DELETED)
          lines.push(`${manifest} --> ${node(file.file_path, `, ${month(file.partition.placed_month)}`)}`)
    }
  }
  return mermaid(warehouse, `${WIDE_BOXES}\nflowchart TD`, [...new Set(lines)])
}

/** The swaps of the race. */
export function race(warehouse) {
  const { base, loser, winner } = warehouse.race
  const [start, lost, won, last] = [[base], loser, winner, [warehouse.pointer()]].map((paths) =>
    basename(
      paths.find((path) => kindOf(path) === 'metadata file'),
      '.metadata.json',
    ),
  )
  return mermaid(warehouse, 'sequenceDiagram', [
    'participant A as Writer A',
    'participant C as Catalog',
    'participant B as Writer B',
    `C-->>A: the pointer is ${start}`,
    `C-->>B: the pointer is ${start}`,
    `Note over A: writes ${lost}`,
    `Note over B: writes ${won}`,
    `B->>C: swap ${start} for ${won}`,
    'C-->>B: done',
    `A->>C: swap ${start} for ${lost}`,
    'C--xA: refused',
    `C-->>A: the pointer is ${won}`,
    `Note over A: writes ${last}`,
    `A->>C: swap ${won} for ${last}`,
    'C-->>A: done',
  ])
}

/** Each snapshot, with an arrow from its parent. */
export function history(warehouse) {
  const lines = warehouse
    .metadata()
    .snapshots.flatMap(({ 'snapshot-id': id, 'parent-snapshot-id': parent, summary }) => [
      `${id}["<b>${id}</b><br>${summary.operation}"]`,
      ...(parent ? [`${parent} --> ${id}`] : []),
    ])
  const head = `${warehouse.currentSnapshot()['snapshot-id']} -.- main(["main"])`
  return mermaid(warehouse, 'flowchart LR', [...lines, head])
}
