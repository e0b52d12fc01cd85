import type { AnyRow } from '../arguments/row-types.js'
import type { FollowedCommit } from './follow.js'

export interface ConsumedCommit<Row = AnyRow> extends FollowedCommit<Row> {
  ack(): Promise<void>
}
