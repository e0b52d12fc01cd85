import { type ChildProcessByStdio, spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import { commandOf } from './commands.js'
import type { EngineName } from './engine.js'
import type { Operations, Reply, Request } from './operations.js'

/** A fresh process of one engine. It takes one request at a time, and dies of any error. */
export class Worker {
  readonly engine: EngineName
  readonly #child: ChildProcessByStdio<Writable, Readable, null>
  readonly #replies: AsyncIterator<string>
  readonly #ended: Promise<string>

  constructor(engine: EngineName) {
    const { program, args } = commandOf(engine)
    this.engine = engine
    this.#child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] })
    this.#replies = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]()
    this.#ended = new Promise((resolve) => {
      this.#child.once('error', (error) => resolve(error.message))
      this.#child.once('close', (code, signal) => resolve(signal ?? `exit code ${code}`))
    })
    // A write to a dead worker shows as a missing reply, which says more than EPIPE.
    this.#child.stdin.on('error', () => {})
  }

  async call<Name extends keyof Operations>(operation: Name, request: Request<Name>): Promise<Reply<Name>> {
    this.#child.stdin.write(`${JSON.stringify({ operation, request })}\n`)
    const reply = await this.#replies.next()
    if (reply.done) throw new Error(`${this.engine} failed in ${operation} (${await this.#ended}).`)
    return JSON.parse(reply.value) as Reply<Name>
  }

  /** Lets the worker close its table and leave. */
  async stop(): Promise<void> {
    this.#child.stdin.end()
    await this.#ended
  }

  async kill(): Promise<void> {
    this.#child.kill('SIGKILL')
    await this.#ended
  }
}

const running = new Set<Worker>()

/** Runs work with one new worker for each engine listed, none of which outlives it. */
export async function withWorkers<Result>(
  engines: readonly EngineName[],
  work: (workers: readonly Worker[]) => Promise<Result>,
): Promise<Result> {
  const workers = engines.map((engine) => new Worker(engine))
  for (const worker of workers) running.add(worker)
  try {
    const result = await work(workers)
    await Promise.all(workers.map((worker) => worker.stop()))
    return result
  } finally {
    await Promise.all(workers.map((worker) => worker.kill()))
    for (const worker of workers) running.delete(worker)
  }
}

export function withWorker<Result>(
  engine: EngineName,
  work: (worker: Worker) => Promise<Result>,
): Promise<Result> {
  return withWorkers([engine], ([worker]) => work(worker!))
}

/** Ends every worker at once, for an interrupted run. */
export function killWorkers(): void {
  for (const worker of running) void worker.kill()
}
