// Gathers the compiled packages into dist/, which is what `npm install firnlake` delivers.
// npm cannot resolve workspace dependencies, so no import of one of our packages is left in it.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, isAbsolute, join, posix } from 'node:path'
import { build } from 'rolldown'
import { pageFiles } from './build-page.mjs'
import { CORE, compiledFiles, parseSpecifier, readManifest, root, SHIPPED } from './packages.mjs'

const ENTRIES = ['@firnlake/firnlake', '@firnlake/cli/main', '@firnlake/data/parquet/wasm-worker']
/** The core packages' declarations are shipped, so each gets the module that they describe. */
const CORE_ENTRIES = CORE.map((name) => ({ name, module: 'index' }))

const compiledPath = ({ name, module }) => join(root, 'packages', name, 'dist', `${module}.js`)

/**
 * A namer of chunks. It joins the modules that `import 'firnlake'` loads, apart only by which other entries load them too.
 * The bundler would also part them by which dynamic imports use them, and that import would read dozens of files.
 */
function chunkNamer(entries) {
  let loadedBy
  return (id, context) => {
    loadedBy ??= entries.map((entry) => {
      const loaded = new Set([compiledPath(entry)])
      for (const each of loaded)
        for (const imported of context.getModuleInfo(each)?.importedIds ?? []) loaded.add(imported)
      loaded.delete(compiledPath(entry))
      return loaded
    })
    const users = entries.filter((_, index) => loadedBy[index].has(id))
    // The command's own modules are left to the bundler. In one chunk, a query that uses one would load them all.
    return users.some(({ name }) => name === 'firnlake')
      ? `for-${users.map(({ name }) => name).join('-')}`
      : null
  }
}

/** The modules, joined into few files: loading hundreds of small ones took half the time of an import. */
async function joinedModules() {
  const entries = ENTRIES.map(parseSpecifier)
  const { output } = await build({
    input: Object.fromEntries(
      [...entries, ...CORE_ENTRIES].map((entry) => [`${entry.name}/${entry.module}`, compiledPath(entry)]),
    ),
    external: (specifier) => !/^(\.|@firnlake\/)/.test(specifier) && !isAbsolute(specifier),
    plugins: [
      {
        name: 'workspace',
        resolveId: (specifier) => parseSpecifier(specifier) && compiledPath(parseSpecifier(specifier)),
      },
    ],
    cwd: root,
    platform: 'node',
    tsconfig: false,
    write: false,
    preserveEntrySignatures: 'allow-extension',
    output: {
      chunkFileNames: 'parts/[name].js',
      minifyInternalExports: false,
      codeSplitting: {
        groups: [{ name: chunkNamer(entries), debugName: 'start', includeDependenciesRecursively: false }],
      },
    },
  })
  return output.map(({ fileName, code }) => [fileName, code])
}

function declarations(name) {
  return compiledFiles(name, '.d.ts').map(([path, code]) => [
    `${name}/${path}`,
    code.replace(/(['"])(@firnlake\/[\w/-]+)\1/g, (_match, _quote, specifier) => {
      const imported = parseSpecifier(specifier)
      return `'${posix.relative(posix.dirname(`${name}/${path}`), '.')}/${imported.name}/${imported.module}.js'`
    }),
  ])
}

const output = join(root, 'dist')
const wanted = new Set()
const files = [...(await joinedModules()), ...(await pageFiles()), ...SHIPPED.flatMap(declarations)]
for (const [path, code] of files) {
  const target = join(output, path)
  mkdirSync(dirname(target), { recursive: true })
  // Leaving unchanged files alone lets tests go on running during a build.
  if (!existsSync(target) || readFileSync(target, 'utf8') !== code) writeFileSync(target, code)
  wanted.add(target)
}

for (const file of readdirSync(output, { recursive: true }).map((path) => join(output, path))) {
  if (/\.(js|ts)$/.test(file) && !wanted.has(file)) rmSync(file)
}

chmodSync(join(root, readManifest('.').bin.firnlake), 0o755)
