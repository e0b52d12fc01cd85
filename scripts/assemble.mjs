// Gathers the compiled packages into dist/, which is what `npm install firnlake` delivers.
// npm cannot resolve workspace dependencies, so imports between our packages become relative paths.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'
import { build } from 'rolldown'
import { CORE, parseSpecifier, readManifest, root, SHIPPED } from './packages.mjs'

/** The modules that keep their paths, besides each package's entries. Tests put a `Catalog` on parts of their own. */
const MORE_ENTRIES = { firnlake: ['cli/main', 'catalog'] }

const output = join(root, 'dist')
const wanted = new Set()

/** A package's modules, joined into few files: loading hundreds of small ones took half the time of an import. */
async function joinedModules(name) {
  const entries = ['index', ...(CORE.includes(name) ? ['internal'] : []), ...(MORE_ENTRIES[name] ?? [])]
  const { output: chunks } = await build({
    input: Object.fromEntries(
      entries.map((entry) => [entry, join(root, 'packages', name, 'dist', `${entry}.js`)]),
    ),
    external: (specifier) => !specifier.startsWith('.') && !isAbsolute(specifier),
    cwd: root,
    platform: 'node',
    tsconfig: false,
    write: false,
    output: { chunkFileNames: 'parts/[name].js', minifyInternalExports: false },
  })
  return chunks.map(({ fileName, code }) => [fileName, code])
}

/** Going by the sources leaves behind what the compiler made of files that are gone. */
function declarations(name) {
  const home = join(root, 'packages', name)
  return readdirSync(join(home, 'src'), { recursive: true })
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.d.ts'))
    .map((file) => file.replace(/\.ts$/, '.d.ts'))
    .map((file) => [file, readFileSync(join(home, 'dist', file), 'utf8')])
}

for (const name of SHIPPED) {
  for (const [file, code] of [...(await joinedModules(name)), ...declarations(name)]) {
    const target = join(output, name, file)
    const toOutput = relative(dirname(target), output).replaceAll(sep, '/')
    mkdirSync(dirname(target), { recursive: true })
    const linked = code.replace(/(['"])(@firnlake\/[\w/]+)\1/g, (_match, _quote, specifier) => {
      const imported = parseSpecifier(specifier)
      return `'${toOutput}/${imported.name}/${imported.entry}.js'`
    })
    // Leaving unchanged files alone lets tests go on running during a build.
    if (!existsSync(target) || readFileSync(target, 'utf8') !== linked) writeFileSync(target, linked)
    wanted.add(target)
  }
}

for (const file of readdirSync(output, { recursive: true }).map((path) => join(output, path))) {
  if (/\.(js|ts)$/.test(file) && !wanted.has(file)) rmSync(file)
}

chmodSync(join(root, readManifest('.').bin.firnlake), 0o755)
