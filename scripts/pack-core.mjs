// Makes a tarball of each core package, in the working folder. Arguments such as --pack-destination go to `npm pack`.
// `model` travels inside `format`. All three import it from there, so a program has one `FirnlakeError` class.
import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { CORE, compiledFiles, readManifest, root } from './packages.mjs'

function copyCompiled(name, folder) {
  for (const [path, code] of [...compiledFiles(name, '.js'), ...compiledFiles(name, '.d.ts')]) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), code.replace(/(?<=['"]@firnlake\/)model\//g, 'format/model/'))
  }
}

/** Its files lie at the top, where TypeScript finds them even under settings that ignore `exports`. */
function packedManifest(name) {
  const { files: _, devDependencies: __, ...manifest } = readManifest(`packages/${name}`)
  const { '@firnlake/model': ___, ...own } = manifest.dependencies
  const ours =
    name === 'format' ? readManifest('packages/model').dependencies : { '@firnlake/format': manifest.version }
  return {
    ...manifest,
    types: './index.d.ts',
    exports: {
      '.': { types: './index.d.ts', default: './index.js' },
      './*': { types: './*.d.ts', default: './*.js' },
    },
    dependencies: { ...own, ...ours },
  }
}

const stage = mkdtempSync(join(tmpdir(), 'firnlake-pack-'))
try {
  for (const name of CORE) {
    copyCompiled(name, join(stage, name))
    copyFileSync(join(root, 'LICENSE'), join(stage, name, 'LICENSE'))
    writeFileSync(join(stage, name, 'package.json'), `${JSON.stringify(packedManifest(name), null, 2)}\n`)
  }
  copyCompiled('model', join(stage, 'format', 'model'))
  const folders = CORE.map((name) => join(stage, name))
  // `npm run` names its own program, which on Windows cannot be started by the name `npm`.
  const pack = [process.env.npm_execpath, 'pack', '--loglevel=warn', ...folders, ...process.argv.slice(2)]
  execFileSync(process.execPath, pack, { stdio: 'inherit' })
} finally {
  rmSync(stage, { recursive: true })
}
