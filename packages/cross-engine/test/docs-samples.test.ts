// Every sample in the docs is run. Those of Spark, Trino and the core packages are run where these are installed.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { freePort, peerHome, ROOT } from '@firnlake/testkit/servers/places'
import { expect, onTestFinished, test } from 'vitest'
import { blocksOf, PAGES, samplesOf, textOf } from './support/docs.js'
import { buildWorld } from './support/sample-worlds.js'
import { sharedWarehouse } from './support/warehouse.js'

const RUN_ELSEWHERE = {
  'docs/spark.md': ['sh', 'sql', 'properties'],
  'docs/trino.md': ['sql', 'properties'],
  'docs/core-packages.md': ['js'],
}
const COMMAND_LANGUAGES = ['sh', 'console', 'sql', 'python']
/** Commands for a checkout. They run the tests and benchmarks themselves, so they are only checked. */
const FOR_CHECKOUT = /^(\w+=\w+ )*(npm|npx|node|\.ci\/run|scripts\/)/

const { folder: home } = sharedWarehouse()
const firnlake = join(home, 'bin/firnlake')
for (const name of ['bin', 'node_modules']) mkdirSync(join(home, name))
symlinkSync(ROOT, join(home, 'node_modules/firnlake'))
symlinkSync(join(ROOT, 'dist/cli/main.js'), firnlake)

const ownBlocks = (page) => blocksOf(page).filter(({ language }) => !RUN_ELSEWHERE[page]?.includes(language))
const programOf = (page) =>
  ownBlocks(page)
    .filter(({ language }) => language === 'js')
    .map(({ code }) => code)
    .join('')
const commandsOf = (page) =>
  ownBlocks(page).filter(
    ({ language, code }) => COMMAND_LANGUAGES.includes(language) && !FOR_CHECKOUT.test(code),
  )
const nameOf = (page) => page.replace(/\W/g, '-')

function run(command, args, options) {
  return new Promise((resolve, reject) => {
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve({ stdout, stderr }),
    )
    child.stdin.end()
  })
}

async function enter(world) {
  const cwd = join(home, nameOf(world))
  mkdirSync(cwd)
  const { env, localise } = await buildWorld(world, cwd)
  const PATH = join(home, 'bin') + delimiter + process.env.PATH
  return { options: { cwd, env: { ...process.env, PATH, FIRNLAKE_HISTORY: '', ...env } }, localise }
}

test('every block is of a kind that is run, or is a listing or diagram', () => {
  const known = ['js', 'text', 'diff', 'mermaid', ...COMMAND_LANGUAGES]
  expect(PAGES.flatMap(ownBlocks).filter(({ language }) => !known.includes(language))).toEqual([])
})

test('the JavaScript compiles as strict TypeScript', async () => {
  const files = PAGES.filter(programOf).map((page) => {
    writeFileSync(join(home, `${nameOf(page)}.mts`), programOf(page))
    return `${nameOf(page)}.mts`
  })
  const types = { types: ['node'], typeRoots: [join(ROOT, 'node_modules/@types')] }
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', noEmit: true, ...types }
  writeFileSync(join(home, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }))
  expect((await run(join(ROOT, 'node_modules/.bin/tsc'), ['--project', home], { cwd: home })).stdout).toBe('')
})

test.each(PAGES.filter(programOf))('the JavaScript of %s runs, block after block', async (page) => {
  const { options, localise } = await enter(`${page} js`)
  writeFileSync(join(options.cwd, 'page.mjs'), localise(programOf(page)))
  expect((await run(process.execPath, ['page.mjs'], options)).stderr).toBe('')
})

test.each(PAGES.filter((page) => commandsOf(page).length > 0))(
  'the commands of %s run, block after block',
  async (page) => {
    const { options, localise } = await enter(page)
    const port = await freePort()
    const bash = (script) => run('bash', ['-e', '-o', 'pipefail', '-c', script], options)
    const withoutDigits = (text) => text.replace(/\d+/g, '0')
    const runners = {
      // A server never ends, so it comes last in its block, and stays for the blocks after it.
      async sh(code) {
        const [before, serve] = code.split(/^(firnlake .*\b(?:serve|ui)\b)/m)
        await bash(before)
        if (!serve) return
        const server = spawn('bash', ['-c', `exec ${serve} --port ${port}`], options)
        const ended = once(server, 'exit')
        onTestFinished(() => server.kill() && ended)
        expect(String(await Promise.race([once(server.stdout, 'data'), ended]))).toContain('http://127.0.0.1')
      },
      async console(code) {
        const { stdout } = await bash(code.match(/(?<=^\$ ).*\n/gm).join(''))
        expect(withoutDigits(stdout)).toBe(withoutDigits(code.replace(/^\$ .*\n/gm, '')))
      },
      sql: (code) => run(firnlake, ['sql', code], options),
      python: (code) => run(join(peerHome('pyiceberg'), 'bin/python'), ['-c', code], options),
    }
    for (const { language, code } of commandsOf(page))
      await expect(runners[language](localise(code).replaceAll(':8181', `:${port}`))).resolves.not.toThrow()
  },
)

test('the commands for a checkout name scripts, files and flags that exist', () => {
  const { scripts } = JSON.parse(textOf('package.json'))
  const flagsIn = {
    bench: 'packages/bench/src/options.ts',
    simulate: 'packages/testkit/simulation/long-run.js',
  }
  const blocks = PAGES.flatMap((page) => samplesOf(page, 'sh')).filter((code) => FOR_CHECKOUT.test(code))
  const lines = blocks.flatMap((code) => code.replace(/ +#.*/g, '').trim().split('\n'))
  const isWrong = (line) => {
    const [, script, rest = ''] = /\bnpm run (\S+)(.*)/.exec(line) ?? []
    const files = line.match(/\b(examples|scripts|packages)\/\S+/g) ?? []
    const flags = flagsIn[script] ? (rest.match(/(?<= --)[\w-]+/g) ?? []) : []
    return (
      !FOR_CHECKOUT.test(line) ||
      (script && !scripts[script]) ||
      files.some((file) => !existsSync(join(ROOT, file))) ||
      flags.some((flag) => !new RegExp(`\\b${flag}'?: \\{ type`).test(textOf(flagsIn[script])))
    )
  }
  expect(lines).toContain('npm test')
  expect(lines.filter(isWrong)).toEqual([])
})
