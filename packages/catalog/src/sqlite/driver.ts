import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { bestEffort, FirnlakeError, messageOf } from '@firnlake/model/errors'
import type Sqlite from 'better-sqlite3'

// No one version of better-sqlite3 serves every install, so both are optional dependencies.
// - 13 brings its binaries. They need Node-API 10 (Node.js 22.14) and, on Linux, glibc 2.34.
// - 12 runs on Node.js 20, but gets its binary from an install script, which npm 12 does not run.

const require = createRequire(import.meta.url)

/** Loading a binary of better-sqlite3 13 on an older Node-API ends the process with a segmentation fault. */
const CAN_LOAD_13 = Number(process.versions.napi) >= 10

let driver: typeof Sqlite | undefined

/** The SQLite driver that runs on this Node.js. Every connection is opened through it. */
export function sqliteDriver(): typeof Sqlite {
  driver ??= loadDriver()
  return driver
}

function loadDriver(): typeof Sqlite {
  const installed13 = CAN_LOAD_13 ? installed('better-sqlite3-13') : undefined
  const installed12 = installed('better-sqlite3')
  // The name can lead to the project's own copy, of any version.
  const is12Safe = installed12 !== undefined && (CAN_LOAD_13 || installed12.major < 13)
  const failures: unknown[] = []
  for (const load of [
    ...(installed13 ? [(): typeof Sqlite => require('better-sqlite3-13')] : []),
    ...(is12Safe ? [(): typeof Sqlite => require('better-sqlite3')] : []),
  ]) {
    try {
      const Database = load()
      // The binary is loaded by the first connection.
      new Database(':memory:').close()
      return Database
    } catch (error) {
      failures.push(error)
    }
  }
  const remedy =
    CAN_LOAD_13 && !installed13
      ? 'npm install better-sqlite3-13@npm:better-sqlite3@13'
      : is12Safe
        ? // Unlike `npm rebuild`, this runs the script whatever the package manager allows.
          `npm run install --prefix "${installed12.folder}"`
        : 'npm install better-sqlite3@12'
  const cause = failures.length > 0 ? failures.map(reasonOf).join(', and ') : 'no version for it is installed'
  throw new FirnlakeError(
    'CATALOG_FAILED',
    `The SQLite driver better-sqlite3 cannot be loaded on Node.js ${process.versions.node}: ${cause}. No catalog was touched. With this Node.js, in the project that firnlake is installed in, run: ${remedy}`,
    { cause: failures[0] },
  )
}

/** Where a package is, and its major version, without loading it. */
function installed(name: string): { readonly folder: string; readonly major: number } | undefined {
  return bestEffort(() => {
    const manifest = require.resolve(`${name}/package.json`)
    const { version } = require(manifest) as { version: string }
    return { folder: dirname(manifest), major: Number.parseInt(version, 10) }
  })
}

function reasonOf(failure: unknown): string {
  const message = messageOf(failure)
  if (message.startsWith('Could not locate the bindings file'))
    return 'its install script has not run, so it has no binary'
  if (/NODE_MODULE_VERSION|did not self-register|undefined symbol/.test(message))
    return 'its binary was installed for another version of Node.js'
  return message.split('\n')[0]!
}
