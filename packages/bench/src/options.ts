import { tmpdir } from 'node:os'
import { parseArgs } from 'node:util'
import { ENGINE_NAMES, type EngineName } from './engine.js'

/** The command line. */
export interface Options {
  readonly workloads: readonly string[]
  readonly engines: readonly EngineName[]
  readonly runs: number
  readonly quick: boolean
  readonly dir: string
  readonly help: boolean
}

export function usage(workloads: readonly string[]): string {
  return `Usage: npm run bench -- [workload...] [options]

Workloads: ${workloads.join(', ')} (default: all)

  --engines a,b  Of ${ENGINE_NAMES.join(', ')} (default: all)
  --runs N       Runs of each long workload, of which the median counts (default: 3; pyiceberg runs once)
  --quick        Shrinks every size, to try the command. Its figures mean nothing
  --dir FOLDER   Where to put the tables, which decides the disk (default: the temporary folder)

FIRNLAKE_PEERS names the folder that holds the other engines (default: .peers in the repository).`
}

export function parseOptions(args: readonly string[], workloads: readonly string[]): Options {
  const { values, positionals } = parseArgs({
    args: [...args],
    allowPositionals: true,
    options: {
      engines: { type: 'string' },
      runs: { type: 'string', default: '3' },
      quick: { type: 'boolean', default: false },
      dir: { type: 'string', default: tmpdir() },
      help: { type: 'boolean', short: 'h', default: false },
    },
  })
  if (!/^[1-9]\d*$/.test(values.runs)) {
    throw new Error(`--runs takes a whole number of at least 1, but got "${values.runs}".`)
  }
  return {
    ...values,
    workloads: pick('workload', workloads, positionals),
    engines: pick('engine', ENGINE_NAMES, values.engines?.split(',') ?? []),
    runs: Number(values.runs),
  }
}

/** The chosen names in their standard order, or all if none is chosen. */
function pick<Name extends string>(kind: string, known: readonly Name[], chosen: readonly string[]): Name[] {
  const unknown = chosen.find((name) => !known.some((each) => each === name))
  if (unknown !== undefined)
    throw new Error(`There is no ${kind} "${unknown}". Choose from ${known.join(', ')}.`)
  return known.filter((name) => chosen.length === 0 || chosen.includes(name))
}
