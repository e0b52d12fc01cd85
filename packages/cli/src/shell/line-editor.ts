import { createInterface, type Interface } from 'node:readline'
import { PassThrough } from 'node:stream'
import { HISTORY_SIZE } from './history-file.js'

const CTRL_C = '\x03'

/** What came of asking for a line. */
type Typed = { readonly line: string } | 'interrupted' | 'ended'

/** How a line is edited. */
interface EditorOptions {
  /** What the arrow keys recall, newest first. It may change between lines. */
  readonly history: readonly string[]
  complete(line: string): [string[], string]
  /** For Ctrl-C while no line is being asked for. */
  onInterrupt(): void
}

/**
 * Reads lines from the terminal. Keys reach readline only while a line is being asked for, so what is
 * pasted or typed ahead waits for its own prompt, and is neither lost nor echoed into the rows.
 */
export class LineEditor {
  readonly #options: EditorOptions
  readonly #keys = Object.assign(new PassThrough(), {
    setRawMode: (raw: boolean) => process.stdin.setRawMode(raw),
  })
  readonly #recalled: string[] = []
  readonly #readline: Interface
  // Prompts stay on the screen when the rows are sent elsewhere.
  readonly #screen = process.stdout.isTTY ? process.stdout : process.stderr
  #held = ''
  #hasEnded = false
  #answer: ((typed: Typed) => void) | undefined

  constructor(options: EditorOptions) {
    this.#options = options
    this.#readline = createInterface({
      input: this.#keys,
      output: this.#screen,
      terminal: true,
      history: this.#recalled,
      historySize: HISTORY_SIZE,
      completer: options.complete,
    })
      .on('line', (line) => this.#settle({ line }))
      .on('SIGINT', () => this.interrupt())
      .on('SIGCONT', () => this.#readline.resume())
      .on('close', () => {
        this.#hasEnded = true
        if (this.#answer) this.#screen.write('\n')
        this.#settle('ended')
      })
    process.stdin.setEncoding('utf8').on('data', this.#receive).on('end', this.close).on('error', this.close)
  }

  /** Shows a prompt, and waits for a line. */
  ask(prompt: string): Promise<Typed> {
    if (this.#hasEnded) return Promise.resolve('ended')
    // Readline remembers each line, but a statement of several is one entry.
    this.#recalled.splice(0, Infinity, ...this.#options.history)
    this.#readline.setPrompt(prompt)
    this.#readline.prompt()
    return new Promise((resolve) => {
      this.#answer = resolve
      this.#release()
    })
  }

  /** Does what Ctrl-C does. */
  readonly interrupt = (): void => {
    this.#held = ''
    if (!this.#answer) {
      this.#options.onInterrupt()
      return
    }
    const answer = this.#answer
    this.#answer = undefined
    // Entering the line, with nobody waiting for it, leaves it on the screen and resets the editor.
    this.#readline.write(null, { ctrl: true, name: 'e' })
    this.#readline.write('^C\n')
    answer('interrupted')
  }

  /** Gives the terminal back. */
  readonly close = (): void => {
    process.stdin.off('data', this.#receive).pause()
    if (this.#hasEnded) return
    // Set first: if the terminal is gone, closing raises an error that leads back here.
    this.#hasEnded = true
    this.#readline.close()
  }

  readonly #receive = (text: string): void => {
    const at = text.lastIndexOf(CTRL_C)
    if (at >= 0 && !this.#answer) {
      this.interrupt()
      this.#held = text.slice(at + 1)
    } else this.#held += text
    this.#release()
  }

  #release(): void {
    while (this.#answer && this.#held !== '') {
      // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the keys that end a line.
      const [keys] = /^[^\r\n\x03]*(?:\r\n|[\r\n\x03])?/.exec(this.#held)!
      this.#held = this.#held.slice(keys.length)
      this.#press(keys)
    }
  }

  /** Readline appends keys that arrive together to the line's end. So if the cursor is elsewhere, they are sent one by one. */
  #press(keys: string): void {
    const { cursor, line } = this.#readline
    const isAppended = cursor === line.length && !/[^\P{Cc}\t\r\n]/u.test(keys)
    const pieces = isAppended ? [keys] : [...keys]
    for (const [index, piece] of pieces.entries()) {
      // A tab with more behind it was pasted, and is no request to complete.
      if (piece === '\t' && index < pieces.length - 1) this.#readline.write(piece)
      else this.#keys.emit('data', piece)
    }
  }

  #settle(typed: Typed): void {
    const answer = this.#answer
    this.#answer = undefined
    answer?.(typed)
  }
}
