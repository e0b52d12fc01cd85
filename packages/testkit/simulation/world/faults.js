import { FirnlakeError } from '@firnlake/format'
import { DAY_MS } from './world.js'

const MAX_SKEW_MS = 2 * 3_600_000

/** The checks excuse an error whose message has this. */
export const INJECTED = 'Injected fault'

export function injected(code, what) {
  return new FirnlakeError(code, `${INJECTED}: ${what}.`)
}

const storage = (chance) => ({ 'before storage': chance, 'after storage': chance })
const catalog = (chance) => ({ 'before catalog': chance, 'after catalog': chance })
/** Either side of the SQL `COMMIT` that moves a pointer: few calls are one, and most can go wrong there. */
const swap = (chance) => ({ 'before swap': chance, 'after swap': chance })
const anywhere = (chance) => ({ ...storage(chance), ...catalog(chance), ...swap(chance * 30) })

const fail = (code, what) => () => {
  throw injected(code, what)
}

/** Each fault, with its chance at each point where it can strike. */
export const FAULTS = {
  'storage error': { at: storage(0.003), strike: fail('STORAGE_FAILED', 'the disk gave an error') },
  'failed flush': { at: { 'in flush': 0.04 }, strike: fail('STORAGE_FAILED', 'the flush failed') },
  'catalog error': { at: catalog(0.003), strike: fail('CATALOG_FAILED', 'the catalog gave an error') },
  'refused commit': { at: { 'before swap': 0.1 }, strike: fail('CATALOG_FAILED', 'the commit failed') },
  'lost acknowledgement': {
    at: { 'after swap': 0.15 },
    strike: fail('CATALOG_FAILED', 'the answer was lost'),
  },
  'catalog outage': {
    at: swap(0.05),
    strike({ random }, process) {
      // Four tries are made to settle a commit, so the longer outages leave its outcome unknown.
      process.refusedCalls = random.between(2, 7)
      throw injected('CATALOG_FAILED', 'the catalog went down')
    },
  },
  'full disk': {
    at: { 'in write': 0.015 },
    strike(world) {
      world.writesUntilSpace = world.random.between(1, 4)
    },
  },
  stall: {
    at: anywhere(0.001),
    strike({ random }, process) {
      // Longer than a writer's turn lasts, and at times than superseded metadata files do.
      process.stallMs = random.pick([700, 1500, 15_000])
    },
  },
  crash: { at: anywhere(0.001), strike: (_world, process) => process.kill() },
  'power cut': { at: anywhere(0.0005), strike: (world) => world.losePower() },
  'clock forward': {
    at: anywhere(0.001),
    strike: (world) => world.setSkew(world.random.between(world.skewMs, MAX_SKEW_MS)),
  },
  'clock back': {
    at: anywhere(0.001),
    strike: (world) => world.setSkew(world.random.between(-MAX_SKEW_MS, world.skewMs)),
  },
  'clock far ahead': {
    at: { 'before commit': 0.15 },
    strike(world, process) {
      process.aheadMs = world.random.pick([3, 60, 3650]) * DAY_MS
      process.datesFiles = world.random.chance(0.5)
      world.clockJumps++
      world.hasClockErred = true
    },
  },
}

const { 'catalog outage': _, ...SHARED_FAULTS } = FAULTS

/** A Delta table's swap is a call to storage, and is durable only after a flush that follows it. */
export const DELTA_FAULTS = {
  ...SHARED_FAULTS,
  'refused commit': { at: { 'before swap': 0.05 }, strike: fail('STORAGE_FAILED', 'the commit failed') },
  'lost acknowledgement': {
    at: { 'after swap': 0.15 },
    strike: fail('STORAGE_FAILED', 'the answer was lost'),
  },
  'repeated request': {
    at: { 'after swap': 0.15 },
    strike(_world, process) {
      process.isRequestRepeated = true
    },
  },
  // Others go on, and may clean the log, between a writer's last look and its publish, or before it hears the answer.
  'slow request': {
    at: { 'around publish': 0.06 },
    strike({ random }, process) {
      process.stallMs = random.pick([100, 700])
    },
  },
  // A restore gets its chance between a vacuum's commit and its deletions.
  'slow delete': {
    at: { 'before delete': 0.7 },
    strike(_world, process) {
      process.stallMs = 100
    },
  },
  'storage outage': {
    at: swap(0.04),
    strike({ random }, process) {
      process.refusedStorageCalls = random.between(1, 4)
      throw injected('STORAGE_FAILED', 'the disk went away')
    },
  },
}

/** Each run has only some kinds of fault, since all at once would keep it from getting far with any. */
export function drawFaults(faults, random) {
  const share = random.pick([0.2, 0.5, 0.8])
  return Object.entries(faults).filter(() => random.chance(share))
}
