import { invariant } from '../checks/invariant.js'
import { applyWrite, EMPTY } from '../checks/model.js'
import { STREAM_FORMATS } from './formats.js'

export const ONCE = 'an idempotent write lands once for each version'

/**
 * Every state that table x has been in, by the true order of commits and the plain model. A state has:
 * - its `ref`, its `contents`, and the state that it `descendsFrom`
 * - `changesRows`, unless it comes of upkeep or a consumer, and `isChosen` if that change was not a writer's
 * - `beganMs` and `landedMs`, between which its commit was made
 */
export class Timeline {
  /** The states that no power cut has taken back, in order. */
  line = [{ contents: EMPTY, beganMs: -Infinity, landedMs: -Infinity }]
  /** Each state as it became the latest, with that `moment`. */
  heads = [{ moment: -Infinity, state: this.line[0] }]
  /** By an operation's id, the `moment` when it landed and the `ref` that it gave. */
  landings = new Map()
  counts = { commits: 0, 'commits lost unflushed': 0 }
  #nextMoment = 0

  /** `operations` may grow. `retentionMs` is that of x. */
  constructor(format, operations, { retentionMs }) {
    Object.assign(this, { format, operations, retentionMs })
  }

  /** Takes in what a format's record has gained, up to its `lastMoment`. */
  advance(record, lastMoment) {
    for (const event of STREAM_FORMATS[this.format].eventsOf(record, this.#nextMoment)) {
      if (event.lost) this.#takeBack(event)
      else this.#add(event)
      this.heads.push({ moment: event.moment, state: this.line.at(-1) })
    }
    this.#nextMoment = lastMoment + 1
  }

  /** The states that were the latest while an operation ran. */
  during({ start, end }) {
    const first = this.heads.findLastIndex(({ moment }) => moment <= start)
    return this.heads.flatMap(({ moment, state }, at) => (at >= first && moment <= end ? state : []))
  }

  /** The state that a ref stood for at a moment. After a power cut, a version's number is given again. */
  stateOf(ref, atMoment = Infinity) {
    return this.heads.findLast(({ moment, state }) => state.ref === ref && moment <= atMoment)?.state
  }

  /** The states that can be read and restored at a time, whatever upkeep does, each with the reason. */
  promised(nowMs, slackMs) {
    const { line, retentionMs } = this
    const undoes = line.filter(({ ref }, at) => {
      const next = line[at + 1]
      return ref && next?.isChosen && nowMs + slackMs < next.beganMs + retentionMs
    })
    const tagged = this.operations.filter(
      ({ kind, end, error }) => kind === 'tag' && end !== undefined && !error,
    )
    return { undoes, tagged: tagged.map(({ snapshotId }) => this.stateOf(snapshotId)) }
  }

  #takeBack({ lost }) {
    invariant(this.line.at(-1).ref === lost, 'the log has no gap', { lost })
    for (const { id } of this.line.pop().operations) this.landings.delete(id)
    this.counts['commits lost unflushed']++
  }

  #add(event) {
    const { moment, stamp, ref, parent, target, keepsRows } = event
    const before = this.line.at(-1)
    invariant(target || parent === before.ref, 'a commit builds on the one before it', { ref, parent })
    const operations = this.#authorsOf(event, before)
    invariant(operations.length > 0 || keepsRows, 'only writes change rows, and none lands after its call', {
      ...event,
      stamp: undefined,
    })
    const restored = target && this.stateOf(target)
    const written = (contents, op) => applyWrite({ ...op, ...op.write }, { x: contents }).x
    const endMs = Math.min(...operations.map((op) => op.endMs ?? Infinity))
    this.line.push({
      ref,
      operations,
      contents: restored ? restored.contents : operations.reduce(written, before.contents),
      descendsFrom: ref === target ? restored.descendsFrom : before,
      isRollback: Boolean(target),
      changesRows: operations.length > 0,
      isChosen: operations.some(({ writer }) => !writer),
      beganMs: Math.max(before.beganMs, ...operations.map(({ startMs }) => startMs)),
      landedMs: stamp?.atMs ?? endMs,
    })
    for (const { id } of operations) this.landings.set(id, { moment, ref })
    this.counts.commits++
  }

  /** A writer signs its commits with its own name, and each has all the writes that it was holding. */
  #authorsOf({ moment, author, target, version }, before) {
    const running = this.operations.filter(
      (op) => op.start < moment && moment <= (op.end ?? moment) && !this.landings.has(op.id),
    )
    if (target)
      return running.filter((op) => op.snapshotId === target && ROLLBACKS.includes(op.kind)).slice(-1)
    if (author === undefined) return []
    const held = running.filter((op) => (op.writer ?? op.id) === author && op.write?.kind !== 'bad')
    if (held[0]?.write?.kind !== 'appendOnce') return held
    // A loader writes while it commits, but the commit says how far it got.
    const isNew = ({ write }) => before.contents.version < write.version && write.version <= version
    const loaded = held.filter((op) => isNew(op) && op.result?.committed !== false)
    invariant(loaded.length > 0, ONCE, { author, version, before: before.contents.version })
    return loaded
  }
}

const ROLLBACKS = ['rollback', 'setCurrent', 'restore']
