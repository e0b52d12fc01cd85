import type { Lanes } from '../protocol/answers.js'

/** Lines beyond the last lane are drawn in it, so that a table with 500 branches still leaves room for text. */
const LAST_LANE = 7

/** Gives lanes to the rows of a timeline, from the newest down. A lane is held until the commit that it leads to. */
export class LaneAssigner {
  /** The commit that each lane leads to. */
  readonly #awaited: (string | undefined)[] = [undefined]

  get count(): number {
    return Math.min(this.#awaited.length, LAST_LANE + 1)
  }

  /** `parent` is left out if the timeline does not have it. */
  commit(id: string, parent: string | undefined, isMain: boolean): Lanes {
    const incoming = this.#lanesWhere((awaited) => awaited === id)
    for (const lane of incoming) this.#awaited[lane] = undefined
    const passing = this.#lanesWhere((awaited) => awaited !== undefined)
    const own = isMain ? 0 : (incoming[0] ?? this.#sideLane(undefined) ?? this.#awaited.push(undefined) - 1)
    // A job that is tried and rolled back a hundred times leaves a hundred children of one commit. They share a lane.
    const outgoing = parent === undefined ? null : isMain ? 0 : (this.#sideLane(parent) ?? own)
    if (outgoing !== null) this.#awaited[outgoing] = parent
    return clamped({ own, incoming, passing, outgoing })
  }

  /** A rollback is a dot on the main line. If it is the newest row, that line starts there and leads to `current`. */
  move(current: string | undefined): Lanes {
    const held = this.#lanesWhere((awaited) => awaited !== undefined)
    if (held[0] !== 0) this.#awaited[0] = current
    const outgoing = this.#awaited[0] === undefined ? null : 0
    return clamped({ own: 0, incoming: held[0] === 0 ? [0] : [], passing: held.filter(Boolean), outgoing })
  }

  #lanesWhere(passes: (awaited: string | undefined) => boolean): number[] {
    return this.#awaited.flatMap((awaited, lane) => (passes(awaited) ? [lane] : []))
  }

  #sideLane(awaited: string | undefined): number | undefined {
    const lane = this.#awaited.indexOf(awaited, 1)
    return lane < 0 ? undefined : lane
  }
}

function clamped({ own, incoming, passing, outgoing }: Lanes): Lanes {
  const clamp = (lane: number): number => Math.min(lane, LAST_LANE)
  return {
    own: clamp(own),
    incoming: [...new Set(incoming.map(clamp))],
    passing: [...new Set(passing.map(clamp))],
    outgoing: outgoing && clamp(outgoing),
  }
}
