/** Under `npx` or `timeout`, one Ctrl-C arrives twice. Only a signal after this delay counts as a second Ctrl-C. */
const ECHO_MS = 500
/** How long a process that is told to end may spend cleaning up. */
const GRACE_MS = 5000
const TERMINATIONS = ['SIGTERM', 'SIGHUP'] as const

/** Calls `stop` on the first Ctrl-C. A second one ends the process. */
export function onInterrupt(stop: () => void): void {
  const listener = (): void => {
    stop()
    setTimeout(() => process.off('SIGINT', listener), ECHO_MS).unref()
  }
  process.on('SIGINT', listener)
}

/** Calls `stop` when the process is told to end or loses its terminal. After cleaning up, the process ends by the same signal. */
export function onTermination(stop: () => void): void {
  for (const name of TERMINATIONS) {
    const end = (): void => {
      process.removeAllListeners(name).kill(process.pid, name)
    }
    process.on(name, () => {
      stop()
      process.once('exit', end)
      setTimeout(end, GRACE_MS).unref()
    })
  }
}
