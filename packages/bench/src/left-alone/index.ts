import type { Workload } from '../workload.js'
import { awaitLoop } from './await-loop.js'
import { plainAppends } from './plain-appends.js'
import { requests } from './requests.js'
import { soak } from './soak.js'
import { stream } from './stream.js'
import { sweep } from './sweep.js'

/** What becomes of a table under small writes that nobody looks after, in running order. */
export const LEFT_ALONE: readonly Workload[] = [requests, soak, stream, plainAppends, sweep, awaitLoop]
