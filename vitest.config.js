import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const shared = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  // The default leaves a core idle, which is half of a small machine.
  maxWorkers: availableParallelism(),
  // Far from UTC and not a whole hour from it, so that any use of the machine's zone shows.
  env: { TZ: 'Asia/Kathmandu' },
}

export default defineConfig({
  test: {
    projects: [
      {
        resolve: {
          alias: [
            {
              find: /^@firnlake\/(\w+)$/,
              replacement: fileURLToPath(new URL('packages/$1/src/index.ts', import.meta.url)),
            },
          ],
        },
        test: {
          ...shared,
          name: 'unit',
          include: ['packages/*/test/**/*.test.ts'],
          exclude: ['packages/cross-engine/**', '**/node_modules/**'],
        },
      },
      {
        // These use the built product, loaded by Node itself as a user's program would load it.
        test: {
          ...shared,
          name: 'cross-engine',
          include: ['packages/cross-engine/test/**/*.test.ts'],
          server: { deps: { external: [/\/dist\//] } },
        },
      },
    ],
  },
})
