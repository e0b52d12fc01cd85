import { existsSync, readdirSync } from 'node:fs'
import { machine } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import type { EngineName } from './engine.js'

/** The program that starts one of an engine's workers. */
export interface Command {
  readonly program: string
  readonly args: readonly string[]
}

const PACKAGE = resolve(import.meta.dirname, '..')
// Iceberg and what it needs. With all 400 of the connector's jars, Java is slow to start.
const JARS = /^(iceberg|avro|caffeine|commons|jackson|Roaring|slf4j|hdfs\/(hadoop|jackson-annotations))/
// Where Debian's and Ubuntu's package puts the driver and its native half. conda-forge has none.
const SQLITE_DRIVER = '/usr/share/java/xerial-sqlite-jdbc.jar'
const SQLITE_LIBRARIES = `/usr/lib/${machine()}-linux-gnu/jni`

/** Raises an error for a peer that is not installed, since a table without it could pass for a win. */
export function commandOf(engine: EngineName): Command {
  switch (engine) {
    case 'firnlake':
      return node('iceberg')
    case 'firnlake-delta':
      return node('delta')
    case 'delta-rs':
      return python(engine, 'delta-timing', 'delta_worker.py')
    case 'pyiceberg':
      return python(engine, 'pyiceberg', 'pyiceberg_worker.py')
    case 'iceberg-java':
      return java(engine)
  }
}

function node(format: string): Command {
  const main = join(import.meta.dirname, 'firnlake', 'main.js')
  return { program: process.execPath, args: ['--expose-gc', main, format] }
}

function python(engine: EngineName, peer: string, script: string): Command {
  return { program: inPeer(engine, peer, 'bin/python'), args: [join(PACKAGE, 'python', script)] }
}

/** Trino brings a JDK and Iceberg's jars. */
function java(engine: EngineName): Command {
  const connector = inPeer(engine, 'trino', 'opt/trino-server/plugin/iceberg')
  const driver = installed(engine, SQLITE_DRIVER, 'Run apt-get install libxerial-sqlite-jdbc-java')
  const jars = readdirSync(connector, { recursive: true, encoding: 'utf8' }).filter((path) => JARS.test(path))
  const classPath = [...jars.map((jar) => join(connector, jar)), driver].join(delimiter)
  return {
    program: inPeer(engine, 'trino', 'bin/java'),
    args: [
      `-Djava.library.path=${SQLITE_LIBRARIES}`,
      '-cp',
      classPath,
      join(PACKAGE, 'java', 'IcebergWorker.java'),
    ],
  }
}

function inPeer(engine: EngineName, peer: string, path: string): string {
  const peers = process.env.FIRNLAKE_PEERS || resolve(PACKAGE, '../../.peers')
  return installed(
    engine,
    resolve(peers, peer, path),
    `Run scripts/install-peers.sh ${peer}, set FIRNLAKE_PEERS`,
  )
}

function installed(engine: EngineName, path: string, remedy: string): string {
  if (existsSync(path)) return path
  throw new Error(
    `${engine} is not installed: there is no ${path}. ${remedy}, or leave it out with --engines.`,
  )
}
