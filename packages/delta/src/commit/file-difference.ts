import { removeOf } from '../files/data-files.js'
import type { DeltaState } from '../log/state.js'
import type { FileActions } from '../protocol/actions.js'

/** The actions that take one version's files to another's. */
export function fileDifference(
  from: DeltaState,
  to: DeltaState,
  dataChange: boolean,
  nowMs: number,
): FileActions {
  return {
    adds: [...to.files().live.values()]
      .filter((add) => !from.has(add))
      .map((add) => ({ ...add, dataChange })),
    removes: [...from.files().live.values()]
      .filter((add) => !to.has(add))
      .map((add) => removeOf(add, dataChange, nowMs)),
  }
}
