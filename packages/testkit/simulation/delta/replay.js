import { isDeepStrictEqual } from 'node:util'
import { invariant } from '../checks/invariant.js'
import { applyWrite, EMPTY } from '../checks/model.js'
import { checkLoss } from '../checks/undo.js'
import { applyActions, columnsOf, filesOf, readActions, retentionOf } from './log.js'
import { columnOf } from './workload.js'

const LOG_FILE = /^_delta_log\/(\d{20})\.(json|checkpoint\.parquet)$/
const CREATED = { ...EMPTY, columns: ['key', 'value'] }

/** What a table should hold after an operation, given its versions so far. */
export function contentsAfter(op, versions) {
  const before = versions.at(-1).contents
  const written = (write) => ({ ...before, ...applyWrite(write, { [op.table]: before })[op.table] })
  const columns = [...before.columns, columnOf(op)]
  switch (op.kind) {
    case 'appendWider':
      return { ...written({ ...op, kind: 'append' }), columns }
    case 'addColumn':
      return { ...before, columns }
    case 'setProperty':
      return before
    case 'restore':
      return versions[op.snapshotId].contents
    default:
      return written(op)
  }
}

/**
 * Replays one table's operations in the order of its log, and checks each change to its files as it comes. A commit
 * shows before it is flushed, so a power cut can take the last few back, and others then get their numbers.
 */
export class TableReplay {
  /** For each moment: all `versions` so far, the `oldest` that the log can rebuild, and the `oldestKept` whole. */
  moments = []
  /** By an operation's id, the `moment` when it landed and its `version`. */
  landings = new Map()
  /** Each checkpoint's file, with the state that it should hold. */
  checkpoints = []
  counts = {
    commits: 0,
    'commits lost unflushed': 0,
    checkpoints: 0,
    'log files cleaned': 0,
    'files vacuumed': 0,
  }
  #operations
  #versions = []
  #inLog = { commits: new Set(), checkpoints: new Set() }
  #deleted = new Set()

  constructor(changes, operations) {
    this.#operations = operations
    for (const change of changes) {
      const [, number, ending] = LOG_FILE.exec(change.path) ?? []
      if (ending) this.#changeLog(change, Number(number), ending === 'json' ? 'commits' : 'checkpoints')
      else this.#deleteFile(change.path)
      const [versions, oldest] = [this.#versions, this.#checkLog(change)]
      this.moments.push({ versions, oldest, oldestKept: versions.at(-1).oldestKept })
      this.#checkLosses(change)
    }
  }

  /** A version can be restored while it has both its log and its files. The newest of those lost is the test. */
  #checkLosses({ kind, stamp }) {
    const firstWhole = ({ oldest, oldestKept }) => Math.max(oldest, oldestKept)
    const [was, is] = this.moments.slice(-2).map(firstWhole)
    if (!(is > was)) return
    const { filesMs, logMs } = retentionOf(this.#versions[is].state)
    const [state, left] = [{ version: is - 1 }, this.#versions[is].stamp]
    if (kind === 'published') return checkLoss(state, left, stamp, filesMs)

    // A commit cleans the log, and cannot always tell that its clock is days ahead. With the defaults it has to.
    const aheadCommits = this.#versions.filter((version) => version.stamp?.isAhead).length
    if (stamp?.isAhead && (aheadCommits > 1 || logMs <= filesMs)) return
    // The log goes by the table's settings alone, whatever the call that committed was given.
    checkLoss(state, left, stamp && { ...stamp, by: { id: stamp.by?.id } }, Math.min(filesMs, logMs))
  }

  #changeLog(change, version, sort) {
    if (change.kind === 'published') this.#inLog[sort].add(version)
    else this.#inLog[sort].delete(version)

    if (change.kind === 'deleted') this.counts['log files cleaned']++
    else if (change.kind === 'published' && sort === 'commits') this.#addCommit(change, version)
    else if (change.kind === 'published') {
      this.checkpoints.push([change, this.#versions[version].state])
      this.counts.checkpoints++
    } else if (sort === 'commits') {
      this.landings.delete(this.#versions[version].op?.id)
      this.#versions = this.#versions.slice(0, version)
      this.counts['commits lost unflushed']++
    }
  }

  /** Returns the oldest version that can be rebuilt. */
  #checkLog({ kind, path }) {
    const { commits, checkpoints } = this.#inLog
    const [first, last] = [Math.min(...commits), this.#versions.length - 1]
    const oldest = first === 0 ? 0 : Math.min(...checkpoints)
    const isWhole = commits.size === last - first + 1 && first <= oldest && oldest <= last
    invariant(isWhole, 'the log has no gap', {
      kind,
      path,
      commits: [...commits],
      checkpoints: [...checkpoints],
    })
    return oldest
  }

  #addCommit(change, version) {
    const before = this.#versions.at(-1)
    invariant(version === this.#versions.length, 'a commit builds on the one before it', change.path)
    const actions = readActions(change)
    const info = actions.find((action) => action.commitInfo).commitInfo
    const state = applyActions(before?.state, actions)
    const timestampMs = info.inCommitTimestamp ?? change.modifiedMs
    // The protocol has in-commit timestamps ascend whatever the clocks do.
    const mayMend = change.stamp?.followsWrongClock && info.inCommitTimestamp === undefined
    const isInOrder = !before || timestampMs > before.timestampMs || mayMend
    invariant(isInOrder, "a table's time runs backwards only to mend a wrong clock's", { version })
    const lacking = filesOf(state).find((path) => this.#deleted.has(path))
    invariant(!lacking, 'no commit needs a file that was deleted', { version, info, lacking })

    const op = before && this.#authorOf(info, actions)
    const contents = op ? contentsAfter(op, this.#versions) : (before?.contents ?? CREATED)
    const columns = columnsOf(state)
    invariant(isDeepStrictEqual(columns, contents.columns), 'the columns equal a serial replay', {
      op,
      columns,
    })
    if (op) {
      const isRepeat = op.kind === 'appendOnce' && op.version <= before.contents.version
      invariant(!isRepeat, 'an idempotent write lands once for each version', op)
      invariant(!this.landings.has(op.id), 'a commit lands at most once', op)
      this.landings.set(op.id, { moment: this.moments.length, version })
    }
    const oldestKept = state.txns.get('firnlake.vacuum') ?? 0
    if (oldestKept > (before?.oldestKept ?? 0)) this.#checkRetention(oldestKept, change.stamp)
    this.#versions = [
      ...this.#versions,
      { op, state, contents, timestampMs, oldestKept, stamp: change.stamp },
    ]
    if (before) this.counts.commits++
  }

  /** `undefined` for maintenance, which must change no row. */
  #authorOf({ operation, operationParameters: parameters, userMetadata }, actions) {
    if (operation === 'OPTIMIZE' || operation === 'VACUUM') {
      const changesRows = actions.some(({ add, remove }) => (add ?? remove)?.dataChange)
      invariant(!changesRows, 'only writes change rows', operation)
      return undefined
    }
    const isAuthor = (op) => {
      if (operation === 'RESTORE') return op.kind === 'restore' && op.snapshotId === parameters.version
      if (operation === 'ADD COLUMNS') return columnOf(op) === parameters.column
      return op.id === JSON.parse(userMetadata ?? parameters.properties)['operation-id']
    }
    const op = this.#running().findLast(isAuthor)
    invariant(op, 'nothing lands after its call has returned', { operation, parameters, userMetadata })
    return op
  }

  #checkRetention(oldestKept, stamp) {
    const versions = this.#versions
    // Where the log's times are in doubt, `checkLoss` alone judges the age.
    const madeMs = stamp?.followsWrongClock ? 0 : versions[oldestKept].timestampMs
    const isDue = ({ kind, olderThan = Infinity, retainLast = 1 }) =>
      /^(vacuum|maintain)/.test(kind) && madeMs <= olderThan && oldestKept <= versions.length - retainLast
    const isExpired = oldestKept <= this.moments.at(-1).oldest
    invariant(isExpired || this.#running().some(isDue), 'only old versions are vacuumed', { oldestKept })
  }

  #deleteFile(path) {
    this.#deleted.add(path)
    const version = this.#versions.findLastIndex(({ state }) => filesOf(state).includes(path))
    if (version < 0) return
    const { oldest, oldestKept } = this.moments.at(-1)
    invariant(
      version < Math.max(oldest, oldestKept),
      'no clean-up deletes a file that a retained version needs',
      {
        path,
        version,
      },
    )
    this.counts['files vacuumed']++
  }

  /** The operations that may have made the change being replayed, oldest first. */
  #running() {
    const moment = this.moments.length
    return this.#operations.filter((op) => op.start < moment && moment <= (op.end ?? moment))
  }
}
