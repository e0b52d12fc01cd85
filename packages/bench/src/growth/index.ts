import type { Measurement } from '../workload.js'
import { curve } from './curve.js'
import type { GrowthPart } from './growth.js'
import { METADATA_PARTS } from './metadata.js'
import { ROW_PARTS } from './rows.js'

export const GROWTH_PARTS: readonly GrowthPart[] = [...METADATA_PARTS, ...ROW_PARTS]

/** In running order. The curve appends to tables that others share, so it comes after them. */
export const GROWTH: readonly Measurement[] = [...GROWTH_PARTS, curve]
