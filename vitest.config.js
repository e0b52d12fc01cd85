import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

const shared = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  // The default leaves a core idle, which is half of a small machine.
  maxWorkers: availableParallelism(),
  // A worker loads the product once, not once for each file. So a test must undo what it changes in its process.
  isolate: false,
  env: {
    // Far from UTC and not a whole hour from it, so that any use of the machine's zone shows.
    TZ: 'Asia/Kathmandu',
    // A test that forgets its S3 credentials must not ask the network for some.
    AWS_EC2_METADATA_DISABLED: 'true',
  },
}

const fromRoot = (path) => fileURLToPath(new URL(path, import.meta.url))

const TESTKIT = { find: /^@firnlake\/testkit\//, replacement: fromRoot('packages/testkit/') }

/** A project that runs the sources. */
function onSources(name, test) {
  const alias = [
    TESTKIT,
    { find: /^@firnlake\/([\w-]+)$/, replacement: fromRoot('packages/$1/src/index.ts') },
    { find: /^@firnlake\/([\w-]+)\/(.+)$/, replacement: fromRoot('packages/$1/src/$2.ts') },
  ]
  return { resolve: { alias }, test: { ...shared, name, ...test } }
}

/** A project that uses the built product, loaded by Node itself as a user's program would load it. */
function onBuild(name, folder) {
  const include = [`packages/cross-engine/${folder}/**/*.test.ts`]
  return {
    resolve: { alias: [TESTKIT] },
    test: { ...shared, name, include, server: { deps: { external: [/\/dist\//] } } },
  }
}

/** The behaviour suite: unit tests that hold for every catalog and storage, and so run again on the others. */
const BEHAVIOUR = ['packages/testkit/suites/*.test.ts']

/** Tests of a package that need an S3 server. */
const ON_MINIO = 'packages/*/test/**/*.minio.test.ts'

/** The unit tests that replace modules or watch the peak of memory, and so need a process of their own. */
const ISOLATED = readdirSync(fromRoot('packages'))
  .map((name) => `packages/${name}/test`)
  .filter((folder) => !folder.includes('cross-engine') && existsSync(fromRoot(folder)))
  .flatMap((folder) => readdirSync(fromRoot(folder), { recursive: true }).map((file) => `${folder}/${file}`))
  .filter(
    (file) =>
      file.endsWith('.test.ts') && /vi\.mock\(|maxRSS|\/fuzz'/.test(readFileSync(fromRoot(file), 'utf8')),
  )

/** Starts the longest files first, so that none is left to run alone at the end. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => /\/(packaging|trino)\.test\.ts$/.test(moduleId)
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a))
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      onSources('unit', {
        include: ['packages/*/test/**/*.test.ts', ...BEHAVIOUR],
        exclude: ['packages/cross-engine/**', '**/node_modules/**', ON_MINIO, ...ISOLATED],
      }),
      onSources('unit-isolated', { include: ISOLATED, exclude: [ON_MINIO], isolate: true }),
      onSources('rest', {
        include: BEHAVIOUR,
        provide: { isRest: true },
        // A REST catalog holds no Delta tables.
        testNamePattern: /^(?!.*delta)/i,
      }),
      onSources('postgres-minio', {
        include: [...BEHAVIOUR, ON_MINIO],
        globalSetup: 'packages/testkit/servers/start-servers.ts',
      }),
      onBuild('cross-engine', 'test'),
      onBuild('trino', 'trino'),
      onBuild('openapi', 'openapi'),
    ],
  },
})
