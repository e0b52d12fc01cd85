// Reads the declaration files that the compiler wrote. It begins each statement in the first column, and indents by four.
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { parseSpecifier, root } from '../packages.mjs'

const DOC = /\/\*\*.*?\*\//gs
const NAMED =
  /^(?:export )?(?:declare )?((?:abstract )?class|interface|type|function|const|namespace) ([\w$]+)/
const PRIVATE_MEMBER = /\n {4}(#private|private .*);/g
const CLASS_MEMBER = /(\n {4}\/\*\*.*\*\/)?\n {4}(constructor|static )(.|\n(?= {5}| {4}\}))*;/g
const LINK = /^(?:import|export) (type )?\{(.*)\} from '(.*)'/

/** Splits text that is not indented into statements or members, each with its `doc` comment. */
export function splitItems(text) {
  const items = []
  let doc = ''
  for (const [chunk] of text.matchAll(/^\/\*\*[\s\S]*?\*\/$|^\S.*(?:\n[ })\]>].*)*/gm)) {
    if (chunk.startsWith('/**')) doc = chunk
    else {
      items.push({ doc, code: chunk })
      doc = ''
    }
  }
  return items
}

/** Code without its comments. */
export const uncommented = (code) => code.replace(DOC, '').replace(/\n\s*(?=\n)/g, '')

const entryOf = ({ name, module = 'index' }) => join(root, 'packages', name, 'dist', `${module}.d.ts`)
const modules = new Map()

/** A file's own declarations, and the names that it takes from our other files. */
function readModule(file) {
  if (modules.has(file)) return modules.get(file)
  const [declared, linked] = [new Map(), new Map()]
  for (const { doc, code } of splitItems(readFileSync(file, 'utf8'))) {
    const [, kind, name] = NAMED.exec(code) ?? []
    if (name) {
      // Overloads, and a value and a type of one name, make one declaration.
      if (!declared.has(name)) declared.set(name, { name, kind, file, items: [] })
      declared.get(name).items.push({ doc, code: code.replace(/^(export )?(declare )?/, '') })
    }
    const [, onlyTypes, names, from] = LINK.exec(code) ?? []
    if (!/^(\.|@firnlake\/)/.test(from ?? '')) continue
    const target = from.startsWith('.')
      ? join(dirname(file), from.replace(/\.js$/, '.d.ts'))
      : entryOf(parseSpecifier(from))
    for (const [, onlyType, original, alias] of names.matchAll(/(type )?([\w$]+)(?: as ([\w$]+))?/g))
      linked.set(alias ?? original, { target, original, isType: Boolean(onlyTypes || onlyType) })
  }
  modules.set(file, { declared, linked })
  return { declared, linked }
}

function find(file, name) {
  const { declared, linked } = readModule(file)
  const link = linked.get(name)
  return declared.get(name) ?? (link && find(link.target, link.original))
}

/** The names in some code that may stand for declarations: not those of members, parameters or texts. */
const namesIn = (code) =>
  uncommented(code)
    .replace(/'[^'\n]*'|"[^"\n]*"|[\w$]+\??[:(]/g, '')
    .match(/[\w$]+/g)

/**
 * What a package exports, and then whatever else those signatures mention, each in the order of its name.
 * `stopAt` says which declarations are listed elsewhere.
 */
export function readApi(name, stopAt = () => false) {
  const entry = entryOf({ name })
  const found = new Map()
  const add = (declaration, exposure) => {
    const items = declaration.items.map(({ doc, code }) => {
      const visible = code.replace(PRIVATE_MEMBER, '')
      // Users cannot reach the constructor or the statics of a class that is not exported as a value.
      return { doc, code: exposure === 'value' ? visible : visible.replace(CLASS_MEMBER, '') }
    })
    found.set(declaration, { ...declaration, items, exposure })
  }
  for (const [exported, { isType }] of readModule(entry).linked) {
    const declaration = find(entry, exported)
    if (!declaration) throw new Error(`Cannot find the declaration of ${exported}, which ${name} exports.`)
    add(declaration, isType ? 'type' : 'value')
  }
  for (const { file, items } of found.values()) {
    for (const mentioned of items.flatMap(({ code }) => namesIn(code)).map((word) => find(file, word)))
      if (mentioned && !found.has(mentioned) && !stopAt(mentioned)) add(mentioned, 'hidden')
  }
  const key = ({ name, exposure }) => `${Number(exposure === 'hidden')}${name.toLowerCase()} ${name}`
  return [...found.values()].sort((a, b) => (key(a) < key(b) ? -1 : Number(key(a) > key(b))))
}
