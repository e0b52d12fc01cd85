import { readFileSync } from 'node:fs'
import { hostname } from 'node:os'

/** The name under which this process records its id for others. */
export const HOST = hostname()

/** What has become of a process. In doubt it counts as running. Containers that share a host name can make the answer wrong. */
export function processState(host: string, pid: number): 'running' | 'stopped' | 'ended' {
  if (host !== HOST || !(pid > 0)) return 'running'
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(pid, 0)
    // Linux gives the state after the name in brackets: T after SIGSTOP or Ctrl-Z.
    const status = process.platform === 'linux' ? readFileSync(`/proc/${pid}/stat`, 'latin1') : ''
    return /\) T [^)]*$/.test(status) ? 'stopped' : 'running'
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH' ? 'ended' : 'running'
  }
}
