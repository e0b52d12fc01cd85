// Bundles the page of `firnlake ui`, libraries included, so that it loads nothing from the network.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'rolldown'
import { root } from './packages.mjs'

const source = join(root, 'packages/ui/browser')
const read = (...path) => readFileSync(join(...path), 'utf8')

/** The page's files, as pairs of a path in dist/ and text. */
export async function pageFiles() {
  const { output } = await build({
    input: join(source, 'main.tsx'),
    cwd: root,
    platform: 'browser',
    tsconfig: false,
    write: false,
    transform: { jsx: 'react-jsx', define: { 'process.env.NODE_ENV': '"production"' } },
    // React's libraries mark their modules with "use client", which means nothing without server rendering.
    onLog: (level, log, report) => log.code !== 'MODULE_LEVEL_DIRECTIVE' && report(level, log),
    output: {
      minify: true,
      postBanner: '/*! The libraries in this file have their licences in LICENSES.txt. */',
    },
  })
  const [{ code, moduleIds }] = output
  const styles = readdirSync(join(source, 'styles')).sort()
  return Object.entries({
    'index.html': read(source, 'index.html'),
    'icon.svg': read(source, 'icon.svg'),
    'page.css': styles.map((name) => read(source, 'styles', name)).join('\n'),
    'page.js': code,
    'LICENSES.txt': licences(moduleIds),
  }).map(([name, text]) => [`ui/page/${name}`, text])
}

function licences(moduleIds) {
  const folders = moduleIds.flatMap((id) => /.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? [])
  const notices = Array.from(new Set(folders), (folder) => {
    const { name, version, license } = JSON.parse(read(folder, 'package.json'))
    const texts = readdirSync(folder).filter((file) => /^(un)?licen[cs]e/i.test(file))
    return [`${name} ${version} (${license})`, ...texts.map((file) => read(folder, file).trim())].join('\n\n')
  })
  return `${notices.sort().join(`\n\n${'-'.repeat(80)}\n\n`)}\n`
}
