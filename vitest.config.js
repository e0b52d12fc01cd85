import { readdirSync, readFileSync } from 'node:fs'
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

/** A project that runs the sources. */
function onSources(name, test) {
  const sources = fileURLToPath(new URL('packages/$1/src', import.meta.url))
  const alias = [
    { find: /^@firnlake\/(\w+)$/, replacement: `${sources}/index.ts` },
    { find: /^@firnlake\/(\w+)\/internal$/, replacement: `${sources}/internal.ts` },
  ]
  return {
    resolve: { alias },
    test: { ...shared, name, ...test },
  }
}

/** A project that uses the built product, loaded by Node itself as a user's program would load it. */
function onBuild(name, folder) {
  const include = [`packages/cross-engine/${folder}/**/*.test.ts`]
  return { test: { ...shared, name, include, server: { deps: { external: [/\/dist\//] } } } }
}

/** The behaviour suite: unit tests that hold for every catalog and storage, and so run again on the others. */
const BEHAVIOUR = [
  'catalog',
  'concurrent-evolution',
  'merge',
  'partition-evolution',
  'refs',
  'sql/definitions',
  'table-settings',
  'transactions',
  'write-audit-publish',
].map((name) => `packages/firnlake/test/${name}.test.ts`)

const fromRoot = (path) => new URL(path, import.meta.url)

/** The unit tests that replace modules or watch the peak of memory, and so need a process of their own. */
const ISOLATED = ['catalog', 'data', 'firnlake', 'format', 'planner']
  .map((name) => `packages/${name}/test`)
  .flatMap((folder) => readdirSync(fromRoot(folder), { recursive: true }).map((file) => `${folder}/${file}`))
  .filter(
    (file) =>
      file.endsWith('.test.ts') && /vi\.mock\(|maxRSS|\/fuzz\.js/.test(readFileSync(fromRoot(file), 'utf8')),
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
        include: ['packages/*/test/**/*.test.ts'],
        exclude: ['packages/cross-engine/**', '**/node_modules/**', ...ISOLATED],
      }),
      onSources('unit-isolated', { include: ISOLATED, isolate: true }),
      onSources('rest', {
        include: BEHAVIOUR,
        provide: { isRest: true },
        // A REST catalog holds no Delta tables.
        testNamePattern: /^(?!.*delta)/i,
      }),
      onSources('postgres-minio', {
        include: BEHAVIOUR,
        globalSetup: 'packages/cross-engine/test/support/start-servers.ts',
      }),
      onBuild('cross-engine', 'test'),
      onBuild('trino', 'trino'),
      onBuild('openapi', 'openapi'),
    ],
  },
})
