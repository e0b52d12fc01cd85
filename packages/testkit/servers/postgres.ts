import { execFile, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { promisify } from 'node:util'
import pg from 'pg'
import { freePort, peerHome } from './places.js'

const run = promisify(execFile)

/** Runs SQL on a connection of its own, as another engine or a person would, and gives the rows. */
export async function queryPostgres(url, text, values = undefined) {
  const client = new pg.Client({ connectionString: url }).on('error', () => {})
  await client.connect()
  try {
    return (await client.query(text, values)).rows
  } finally {
    await client.end()
  }
}

/**
 * Starts a real PostgreSQL on a free loopback port, with password authentication.
 * - `newDatabase()` resolves to the URL of an empty database
 * - `restart(whileDown?)` stops the server as a crash would, and resolves once it has recovered
 * - `stop()` ends it and deletes its files
 */
export async function startPostgres() {
  const installed = peerHome('postgres')
  const folder = mkdtempSync(join(tmpdir(), 'firnlake-postgres-'))
  const [data, passwordFile, password] = [join(folder, 'data'), join(folder, 'password'), randomUUID()]
  const user = await serverUser()
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, TZ: 'GMT' } }
  writeFileSync(passwordFile, password)
  if (user) for (const path of [folder, passwordFile]) chownSync(path, user.uid, user.gid)
  const bin = join(await withinReach(installed, join(folder, 'programs'), options), 'bin')
  // Like most servers, it orders text by a language's rules and not by bytes.
  const locale = ['--encoding=UTF8', '--locale=C', '--locale-provider=icu', '--icu-locale=en-US']
  const access = [
    '--username=lake',
    `--pwfile=${passwordFile}`,
    '--auth=scram-sha-256',
    '--set=scram_iterations=1',
  ]
  await run(join(bin, 'initdb'), [data, '--no-sync', ...locale, ...access], options)

  const port = await freePort()
  const urlOf = (database) => `postgres://lake:${password}@127.0.0.1:${port}/${database}`
  // The log still reaches the system before a commit is answered, which is all that a killed server needs.
  const settings = ['listen_addresses=127.0.0.1', `port=${port}`, 'unix_socket_directories=', 'fsync=off']
  let server = null
  async function start() {
    let log = ''
    const flags = ['-D', data, ...settings.flatMap((setting) => ['-c', setting])]
    server = spawn(join(bin, 'postgres'), flags, { ...options, stdio: ['ignore', 'ignore', 'pipe'] })
    server.stderr.on('data', (text) => {
      log = (log + text).slice(-4000)
    })
    while (!(await queryPostgres(urlOf('postgres'), 'SELECT 1').catch(() => undefined))) {
      if (!isRunning()) throw new Error(`PostgreSQL did not start:\n${log}`)
      await setTimeout(25)
    }
  }
  const isRunning = () => server.exitCode === null && server.signalCode === null
  // SIGQUIT is the immediate stop: no checkpoint, and no goodbye to clients.
  const signal = () => server.kill('SIGQUIT')
  async function halt() {
    if (isRunning()) await Promise.all([once(server, 'exit'), signal()])
  }
  process.once('exit', signal)
  await start()

  let databases = 0
  return {
    async newDatabase() {
      const name = `lake_${++databases}`
      await queryPostgres(urlOf('postgres'), `CREATE DATABASE ${name} STRATEGY FILE_COPY`)
      return urlOf(name)
    },
    async restart(whileDown = undefined) {
      await halt()
      try {
        await whileDown?.()
      } finally {
        await start()
      }
    },
    async stop() {
      process.off('exit', signal)
      await halt()
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

/** PostgreSQL refuses to run as root. */
async function serverUser() {
  if (process.getuid?.() !== 0) return undefined
  const id = async (flag) => Number((await run('id', [flag, 'nobody'])).stdout)
  return { uid: await id('-u'), gid: await id('-g') }
}

/** The installation, or a copy of it if the server's user cannot enter the folders above it. */
async function withinReach(installed, copy, options) {
  if (await run('test', ['-x', join(installed, 'bin', 'postgres')], options).catch(() => undefined))
    return installed
  await run('cp', ['-al', installed, copy]).catch(() => {
    rmSync(copy, { recursive: true, force: true })
    return run('cp', ['-a', installed, copy])
  })
  // These two find their other files by a path that conda wrote into them, padded with zeros for any length.
  const recorded = new RegExp(`${resolve(installed).replace(/[^\w/]/g, '\\$&')}[^\\0]*\\0+`, 'g')
  const repoint = (text) =>
    text.replaceAll(resolve(installed), copy).padEnd(text.length, '\0').slice(0, text.length)
  for (const program of ['initdb', 'postgres'].map((name) => join(copy, 'bin', name))) {
    const bytes = readFileSync(program, 'latin1').replace(recorded, repoint)
    // It may be a hard link to the original.
    rmSync(program)
    writeFileSync(program, bytes, { encoding: 'latin1', mode: 0o755 })
  }
  return copy
}
