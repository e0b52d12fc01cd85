/** A commit in a graph. Its parent, if that is still there, comes before it. */
export interface GraphNode {
  readonly id: string
  readonly parent: string | undefined
  /** Whether it is on the line that leads to the current commit, which is drawn straight down the left. */
  readonly isMain: boolean
}

/** The drawing for one commit. */
interface GraphRow {
  /** An extra line above the commit, where a lane forks off to leave the left column to the main line. */
  readonly before: string | undefined
  readonly line: string
  /** The lanes that go on below the commit, to draw beside any text before the next commit. */
  readonly after: string
}

/** Draws commits from the oldest down. A lane is one column of the drawing, and a commit holds it until the last of its children is drawn. */
export function drawGraph(nodes: readonly GraphNode[]): GraphRow[] {
  const lastChild = new Map(nodes.map(({ id, parent }) => [parent, id]))
  const lanes: (string | undefined)[] = []
  const freeLane = (from: number): number => (lanes[from] === undefined ? from : freeLane(from + 1))
  const cells = (): string[] => Array.from(lanes, (holder) => (holder === undefined ? '  ' : '│ '))
  const draw = (from: number, to: number, end: string): string => {
    const line = Array.from({ length: Math.max(lanes.length, to + 1) }, (_, lane) => {
      if (lane === to) return `${end} `
      if (lane === from) return '├─'
      const isHeld = lanes[lane] !== undefined
      return lane > from && lane < to ? (isHeld ? '┼─' : '──') : isHeld ? '│ ' : '  '
    })
    return line.join('').trimEnd()
  }

  return nodes.map(({ id, parent, isMain }) => {
    const origin = parent === undefined ? -1 : lanes.indexOf(parent)
    const hasSiblingsToCome = origin >= 0 && lastChild.get(parent) !== id
    let lane = origin >= 0 ? origin : freeLane(isMain ? 0 : 1)
    let before: string | undefined
    if (hasSiblingsToCome) {
      const side = freeLane(origin + 1)
      if (isMain) {
        before = draw(origin, side, '╮')
        lanes[side] = parent
      } else lane = side
    }
    const line = draw(origin >= 0 ? origin : lane, lane, isMain ? '●' : '○')
    lanes[lane] = lastChild.has(id) ? id : undefined
    return { before, line, after: cells().join('').trimEnd() }
  })
}
