import { expect, vi } from 'vitest'
import { createProgram, runCommandLine } from '../../src/cli/program.js'

/** Runs a command on a warehouse, in this process. `onOutput` may return an error for the write to fail with. */
export async function firnlakeWith({ onOutput }, folder, ...args) {
  const printed = { stdout: '', stderr: '' }
  const spies = Object.keys(printed).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text, ...rest) => {
      printed[name] += text
      const error = name === 'stdout' ? onOutput?.(String(text)) : undefined
      rest.find((argument) => typeof argument === 'function')?.(error)
      return true
    }),
  )
  const listeners = ['SIGINT', 'SIGTERM', 'SIGHUP'].map((name) => [name, process.listeners(name)])
  try {
    await runCommandLine(createProgram('0.0.0'), ['--catalog', folder, ...args])
    return { status: process.exitCode ?? 0, ...printed }
  } finally {
    process.exitCode = undefined
    for (const spy of spies) spy.mockRestore()
    for (const [name, before] of listeners)
      for (const listener of process.listeners(name))
        if (!before.includes(listener)) process.off(name, listener)
  }
}

/** A command's exit status and output. */
export const firnlake = (folder, ...args) => firnlakeWith({}, folder, ...args)

/** What a command that succeeds prints. */
export async function output(folder, ...args) {
  const { status, stdout, stderr } = await firnlake(folder, ...args)
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  return stdout
}

/** What it prints with `--json`, as any reader of JSON would see it. */
export const json = async (folder, ...args) => JSON.parse(await output(folder, ...args, '--json'))
