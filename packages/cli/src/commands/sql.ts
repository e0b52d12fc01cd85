import { readFile } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import type { SqlParams } from '@firnlake/firnlake'
import { FirnlakeError, invalidArgument, messageOf } from '@firnlake/model/errors'
import type { Command, ParseOptionsResult } from 'commander'
import { loadSql } from '../engine/internals.js'
import { repeated } from '../flags/flag-values.js'
import { type NoteFlags, withNoteFlags } from '../flags/note-flags.js'
import { chosenStyle, formatOption, formulasOption } from '../output/output.js'
import { print } from '../output/terminal.js'
import { catalogLocation, catalogOptions, examples, interruptSignal } from '../session/session.js'

interface Flags extends NoteFlags {
  readonly file?: string
  readonly param?: readonly string[]
  readonly namespace?: string
  readonly readOnly?: boolean
}

/** Statements that people may try as commands. */
const ONLY_IN_SQL = ['create', 'alter', 'insert', 'update', 'delete', 'merge', 'select']

/** `firnlake sql` and `shell` */
export function addSqlCommands(program: Command): void {
  const withSessionFlags = (command: Command): Command =>
    withNoteFlags(command)
      .option('--namespace <name>', 'of a table that is named without one')
      .option('--read-only', 'refuse SQL that would change anything')
      .addOption(formatOption())
      .addOption(formulasOption())

  const sql = withSessionFlags(program.command('sql'))
    .description('run SQL from an argument, a file or standard input')
    .argument('[text]', 'statements separated by semicolons; without any, on a terminal, the shell starts')
    .option('-f, --file <path>', 'read the statements from a file')
    .option(
      '--param <[name=]value>',
      'text for $name, or without a name for the next ?; may be repeated',
      repeated,
    )
    .addHelpText(
      'after',
      examples(
        'sql "SELECT country, count(*) FROM db.events GROUP BY country"',
        'sql "CREATE TABLE db.notes (id BIGINT, note STRING) USING delta"',
        `sql 'SELECT * FROM db.events WHERE user_id = $id' --param id=42 --json`,
        'sql --file nightly.sql --namespace db',
      ),
    )
    .action(runSql)
  takeCommentAsText(sql)

  withSessionFlags(program.command('shell'))
    .description('type SQL, with history and completion')
    .addHelpText('after', examples('shell --namespace db'))
    .action((flags: Flags, command: Command) => runSql(undefined, flags, command))

  for (const word of ONLY_IN_SQL)
    program
      .command(word, { hidden: true })
      .argument('[rest...]')
      .allowUnknownOption()
      .helpOption(false)
      .action(() => program.error(`error: ${word} is SQL. Run: firnlake sql "${word.toUpperCase()} …"`))
}

async function runSql(
  text: string | undefined,
  { file, param, namespace, readOnly, message, author }: Flags,
  command: Command,
): Promise<void> {
  const style = chosenStyle(command)
  if (text !== undefined && file !== undefined) command.error('error: give either the text or --file')
  const isInteractive = text === undefined && file === undefined && process.stdin.isTTY
  if (isInteractive && param) command.error('error: --param needs statements to go with it')
  const params = toParams(param ?? [], command)
  const script = isInteractive
    ? undefined
    : text === undefined || text === '-'
      ? await readScript(file)
      : text

  // Loaded only now, so that the other commands do not wait for it.
  const { SqlRunner } = await import('../session/sql-runner.js')
  const given = catalogOptions(command)
  const options = { ...given, sql: { ...given.sql, readOnly } }
  const runner = new SqlRunner(await loadSql(), catalogLocation(command), options, {
    namespace,
    message,
    author,
  })
  try {
    if (script === undefined) return await (await import('../shell/shell.js')).runShell(runner, style)
    const results = await runner.run(script, { params, style, signal: interruptSignal() })
    if (results === 0 && style.format === 'json') await print('[]\n')
  } finally {
    await runner.close()
  }
}

/** Values stay text, so that 007 keeps its zeros. A statement converts them as it does a quoted literal. */
function toParams(texts: readonly string[], command: Command): SqlParams {
  const pairs = texts.map((text) => /^\$?([\p{L}\p{N}_]+)=(.*)$/su.exec(text)?.slice(1))
  if (pairs.every((pair) => pair === undefined)) return texts
  let position = 0
  const entries = pairs.map((pair, index) => pair ?? [String(++position), texts[index]!])
  const names = entries.map(([name]) => name)
  const twice = names.find((name, index) => names.indexOf(name) < index)
  if (twice !== undefined) command.error(`error: --param gives $${twice} twice`)
  return Object.fromEntries(entries)
}

/** Text that is not Unicode is refused, since a guess could write other characters than the author's. */
async function readScript(file = '-'): Promise<string> {
  const name = file === '-' ? 'standard input' : file
  const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file)).catch((cause) => {
    const code = cause.code === 'ENOENT' ? 'FILE_NOT_FOUND' : 'STORAGE_FAILED'
    const reason = cause.code === 'EISDIR' ? 'it is a folder. Give the path of a file' : messageOf(cause)
    throw new FirnlakeError(code, `Cannot read ${name}: ${reason}.`, { file, cause })
  })
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw invalidArgument(`Cannot read ${name}: it is not valid ${encoding.toUpperCase()}. Save it as UTF-8.`)
  }
}

/** SQL that starts with a `--` comment would otherwise be taken for a flag. */
function takeCommentAsText(command: Command): void {
  const parse = command.parseOptions.bind(command)
  command.parseOptions = (args): ParseOptionsResult => {
    const { operands, unknown } = parse(args)
    const [first = '', ...rest] = unknown
    if (!/^--.*\n/.test(first.replace('\r', ''))) return { operands, unknown }
    const after = parse(rest)
    return { operands: [...operands, first, ...after.operands], unknown: after.unknown }
  }
}
