import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { ROOT } from '@firnlake/testkit/servers/places'

const ADDON = 'build/Release/better_sqlite3.node'

/**
 * A user's new project, on the Node.js that is installed under `nodeHome`.
 * The programs in `tools` come before its own. Projects with the same `prebuilds` folder build the SQLite addon once for each Node.js.
 */
export function emptyProject(folder, nodeHome, prebuilds, tools = []) {
  // Test runners put the checkout's packages on these paths, where they would stand in for missing ones.
  const paths = process.env.PATH.split(delimiter).filter(
    (path) => !path.startsWith(join(ROOT, 'node_modules')),
  )
  const env = {
    ...process.env,
    NODE_PATH: '',
    PATH: [...tools, join(nodeHome, 'bin'), ...paths].join(delimiter),
    NO_COLOR: '1',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_prefer_offline: 'true',
    npm_config_better_sqlite3_local_prebuilds: prebuilds,
    // Where the addon must be compiled: against this Node.js, and without the optimiser, which takes minutes.
    npm_config_nodedir: nodeHome,
    CFLAGS: '-O0',
    CXXFLAGS: '-O0',
  }
  const write = (file, text) => writeFileSync(join(folder, file), text)
  const run = (command, ...args) =>
    new Promise((resolve, reject) => {
      execFile(command, args, { cwd: folder, env, maxBuffer: 2 ** 26 }, (error, stdout) =>
        error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
      )
    })

  /** Offers the addon of a project to later installs, as a prebuilt binary. */
  async function shareAddon(project) {
    const home = join(project, 'node_modules', 'better-sqlite3')
    if (!existsSync(join(home, ADDON))) return
    const { version } = JSON.parse(readFileSync(join(home, 'package.json'), 'utf8'))
    const abi = (await run('node', '--print', 'process.versions.modules')).trim()
    const name = `better-sqlite3-v${version}-node-v${abi}-${process.platform}-${process.arch}.tar.gz`
    mkdirSync(prebuilds, { recursive: true })
    await run('tar', '-C', home, '-czf', join(prebuilds, name), ADDON)
  }

  async function install(...specifiers) {
    await run('npm', 'install', ...specifiers)
    await shareAddon(folder)
  }

  /** Checks strict TypeScript, and the declarations that it uses, and leaves JavaScript beside it. */
  function compile(files, options = {}) {
    const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', ...options }
    write('tsconfig.json', JSON.stringify({ compilerOptions, files }))
    return run(join(ROOT, 'node_modules', '.bin', 'tsc'), '--project', '.')
  }

  if (mkdirSync(folder, { recursive: true }))
    write('package.json', JSON.stringify({ name: 'a-project', private: true }))
  return { folder, run, write, install, shareAddon, compile }
}
