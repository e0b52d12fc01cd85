import { tmpdir } from 'node:os'
import { parseArgs } from 'node:util'
import { FILES } from './bulk/files.js'
import { STATEMENTS } from './bulk/statements.js'
import { measureSuite } from './bulk/suite.js'
import { DIFF } from './diff.js'
import { ENGINE_NAMES, type EngineName } from './engine.js'
import { GROWTH } from './growth/index.js'
import { LEFT_ALONE } from './left-alone/index.js'
import type { Measurement } from './workload.js'
import { WORKLOADS } from './workloads/index.js'

/** The command line. */
export interface Options {
  readonly measurements: readonly Measurement[]
  readonly engines: readonly EngineName[]
  readonly runs: number
  readonly quick: boolean
  readonly dir: string
  readonly save?: string
  readonly publish?: string
  readonly help: boolean
}

/** In running order. */
export const MEASUREMENTS: readonly Measurement[] = [
  ...WORKLOADS,
  measureSuite(STATEMENTS),
  // The work is in reading and spelling text, which is the same on Delta Lake.
  { ...measureSuite(FILES), engines: ['firnlake'] },
  DIFF,
  ...LEFT_ALONE,
  ...GROWTH,
]

const namesOf = (measurements: readonly Measurement[]): string[] => measurements.map(({ name }) => name)

const GROUPS: ReadonlyMap<string, readonly Measurement[]> = new Map([
  ['workloads', WORKLOADS],
  ['left-alone', LEFT_ALONE],
  ['growth', GROWTH],
])

export const USAGE = `Usage: npm run bench -- [name...] [options]

Name a group, or some of its parts (default: workloads).

  workloads       ${namesOf(WORKLOADS).join(', ')}
  statements      has no parts
  files           has no parts
  diff            has no parts
  left-alone      ${namesOf(LEFT_ALONE).join(', ')}
  growth          ${namesOf(GROWTH).join(', ')}

  --engines a,b   Of ${ENGINE_NAMES.join(', ')} (default: all)
  --runs N        Runs of each long workload, of which the median counts (default: 3)
  --quick         Shrinks every size, to try the command. Its figures mean nothing
  --dir FOLDER    Where to put the tables, which decides the disk (default: the temporary folder)
  --save FILE     Adds the figures to a JSON file. A part that runs again replaces all of its own,
                  but those of left-alone, apart from stream, keep the format that did not run
  --publish FILE  Runs nothing, and writes saved figures into docs/benchmarks.md, its chart and the README

FIRNLAKE_PEERS names the folder that holds the other engines (default: .peers in the repository).`

export function parseOptions(args: readonly string[]): Options {
  const { values, positionals } = parseArgs({
    args: [...args],
    allowPositionals: true,
    options: {
      engines: { type: 'string', default: ENGINE_NAMES.join(',') },
      runs: { type: 'string', default: '3' },
      quick: { type: 'boolean', default: false },
      dir: { type: 'string', default: tmpdir() },
      save: { type: 'string' },
      publish: { type: 'string' },
      help: { type: 'boolean', short: 'h', default: false },
    },
  })
  if (!/^[1-9]\d*$/.test(values.runs)) {
    throw new Error(`--runs takes a whole number of at least 1, but got "${values.runs}".`)
  }
  if (values.publish && positionals.length > 0) {
    throw new Error('--publish runs nothing. Run with --save first, and then publish that file.')
  }
  const chosen = (positionals.length > 0 ? positionals : ['workloads']).flatMap((name) => {
    const group = GROUPS.get(name)
    return group ? namesOf(group) : name
  })
  const names = pick('workload', namesOf(MEASUREMENTS), chosen)
  return {
    ...values,
    measurements: MEASUREMENTS.filter(({ name }) => names.includes(name)),
    engines: pick('engine', ENGINE_NAMES, values.engines.split(',')),
    runs: Number(values.runs),
  }
}

/** The chosen names in their standard order. */
function pick<Name extends string>(kind: string, known: readonly Name[], chosen: readonly string[]): Name[] {
  const unknown = chosen.find((name) => !known.some((each) => each === name))
  if (unknown !== undefined)
    throw new Error(`There is no ${kind} "${unknown}". Choose from ${known.join(', ')}.`)
  return known.filter((name) => chosen.includes(name))
}
