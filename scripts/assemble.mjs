// Gathers the compiled packages into dist/, which is what `npm install firnlake` delivers.
// npm cannot resolve workspace dependencies, so imports between our packages become relative paths.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { readManifest, root, SHIPPED } from './packages.mjs'

const output = join(root, 'dist')
const wanted = new Set()

for (const name of SHIPPED) {
  const home = join(root, 'packages', name)
  // Going by the sources leaves behind what the compiler made of files that are gone.
  const modules = readdirSync(join(home, 'src'), { recursive: true })
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.d.ts'))
    .map((file) => file.slice(0, -'.ts'.length))
  for (const file of modules.flatMap((module) => [`${module}.js`, `${module}.d.ts`])) {
    const target = join(output, name, file)
    const toOutput = relative(dirname(target), output).replaceAll(sep, '/')
    const code = readFileSync(join(home, 'dist', file), 'utf8')
    mkdirSync(dirname(target), { recursive: true })
    const linked = code.replace(/(['"])@firnlake\/(\w+)\1/g, `'${toOutput}/$2/index.js'`)
    // Leaving unchanged files alone lets tests go on running during a build.
    if (!existsSync(target) || readFileSync(target, 'utf8') !== linked) writeFileSync(target, linked)
    wanted.add(target)
  }
}

for (const file of readdirSync(output, { recursive: true }).map((path) => join(output, path))) {
  if (/\.(js|ts)$/.test(file) && !wanted.has(file)) rmSync(file)
}

chmodSync(join(root, readManifest('.').bin.firnlake), 0o755)
