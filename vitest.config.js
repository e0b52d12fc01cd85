import { existsSync, readFileSync, statfsSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

/** Whether /dev/shm has room for the tests' files, and may run the programs that some of them install. */
function hasRoomInMemory() {
  if (process.platform !== 'linux' || !existsSync('/dev/shm')) return false
  const { bavail, bsize } = statfsSync('/dev/shm')
  return bavail * bsize > 8e9 && !/ \/dev\/shm .*noexec/.test(readFileSync('/proc/mounts', 'utf8'))
}

// The tests make and flush a great many small files, which costs far less in memory.
const scratch = process.env.FIRNLAKE_TMPDIR ?? (hasRoomInMemory() && '/dev/shm')
if (scratch) process.env.TMPDIR = scratch

const shared = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  // A worker loads the product once, not once for each file. So a test must undo what it changes in its process.
  isolate: false,
  tags: [{ name: 'sweep', description: 'Runs in `npm run test:sweeps`, and not in `npm test`.' }],
  env: {
    // Far from UTC and not a whole hour from it, so that any use of the machine's zone shows.
    TZ: 'Asia/Kathmandu',
    // A test that forgets its S3 credentials must not ask the network for some.
    AWS_EC2_METADATA_DISABLED: 'true',
  },
}

const fromRoot = (path) => fileURLToPath(new URL(path, import.meta.url))

const TESTKIT = { find: /^@firnlake\/testkit\//, replacement: fromRoot('packages/testkit/') }

const packagesIn = (folder, extension) => [
  { find: /^@firnlake\/([\w-]+)$/, replacement: fromRoot(`packages/$1/${folder}/index.${extension}`) },
  { find: /^@firnlake\/([\w-]+)\/(.+)$/, replacement: fromRoot(`packages/$1/${folder}/$2.${extension}`) },
]

const LOADED_BY_NODE = { server: { deps: { external: [/\/dist\//] } } }

/** A project that runs the sources, so that it needs no build and can mock their modules. */
function onSources(name, test) {
  return { resolve: { alias: [TESTKIT, ...packagesIn('src', 'ts')] }, test: { ...shared, name, ...test } }
}

/** The same tests on each package's compiled modules, which Node loads and runs faster than Vite does. */
function onCompiled(name, test) {
  const ownPackage = { find: /^((?:\.\.\/)+)src\//, replacement: '$1dist/' }
  return {
    resolve: { alias: [TESTKIT, ...packagesIn('dist', 'js'), ownPackage] },
    test: { ...shared, ...LOADED_BY_NODE, name, ...test },
  }
}

/** A project that imports `firnlake` as a user's program would. */
function onProduct(name, folder, test) {
  const include = [`packages/cross-engine/${folder}/**/*.test.ts`]
  return { resolve: { alias: [TESTKIT] }, test: { ...shared, ...LOADED_BY_NODE, name, include, ...test } }
}

/** The packages' own test files whose names match. docs/contributing.md says what each kind of name means. */
const named = (name) => `packages/!(cross-engine)/test/**/${name}.test.ts`

/** The behaviour suite: unit tests that hold for every catalog and storage, and so run again on the others. */
const BEHAVIOUR = 'packages/testkit/suites/*.test.ts'

/** Starts the longest files first, so that none is left to run alone at the end. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) =>
      /\/(packaging|trino|long-history|differential-\w+|processes|descriptors\.sweep)\.test\.ts$/.test(
        moduleId,
      )
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a))
  }
}

// The package's scripts build first, and so can pass `--mode compiled`.
export default defineConfig(({ mode }) => {
  const onModules = mode === 'compiled' ? onCompiled : onSources
  return {
    test: {
      // The default leaves a core idle, which is half of a small machine.
      maxWorkers: availableParallelism(),
      sequence: { sequencer: LongestFirst },
      projects: [
        onModules('unit', {
          include: [named('*'), BEHAVIOUR],
          // The fuzzers are sweeps, but here each runs its first few cases.
          exclude: [named('*.{isolated,minio}'), named('!(fuzz-*).sweep')],
          provide: { fuzzCases: 20 },
          // Most code here runs too briefly to repay V8 for inlining it, which takes about 7% of the time.
          execArgv: ['--no-turbo-inlining'],
        }),
        onSources('unit-isolated', { include: [named('*.isolated')], isolate: true }),
        onSources('unit-sweeps', { include: [named('*.sweep')], isolate: true }),
        onModules('rest', {
          include: [BEHAVIOUR],
          provide: { isRest: true },
          // A REST catalog holds no Delta tables.
          testNamePattern: /^(?!.*delta)/i,
        }),
        onModules('postgres-minio', {
          include: [BEHAVIOUR, named('*.minio')],
          globalSetup: 'packages/testkit/servers/start-servers.ts',
        }),
        onProduct('cross-engine', 'test'),
        onProduct('browser', 'browser', { expect: { poll: { timeout: 30_000 } } }),
        onProduct('trino', 'trino'),
        onProduct('spark', 'spark', {
          globalSetup: 'packages/cross-engine/spark/support/start-spark.ts',
          testTimeout: 600_000,
        }),
      ],
    },
  }
})
