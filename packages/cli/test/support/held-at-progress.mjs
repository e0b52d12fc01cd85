// Loaded ahead of the CLI. It poses as a terminal, and from the first progress bar on holds every file
// access until Ctrl-C arrives, so that the command is certainly under way.
import { once } from 'node:events'
import { LocalStorage } from '../../../format/dist/index.js'

let interrupted
const { stderr } = process
const write = stderr.write.bind(stderr)
stderr.isTTY = true
stderr.write = (text, ...rest) => {
  if (!interrupted) {
    // A signal handler alone does not keep a process alive.
    const timer = setInterval(() => undefined, 1000)
    interrupted = once(process, 'SIGINT').then(() => clearInterval(timer))
  }
  return write(text, ...rest)
}

for (const name of ['read', 'stat', 'write']) {
  const original = LocalStorage.prototype[name]
  LocalStorage.prototype[name] = async function (...values) {
    await interrupted
    return original.apply(this, values)
  }
}
