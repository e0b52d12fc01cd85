// Renders the API reference from declarations and their comments.
import { splitItems, uncommented } from './declarations.mjs'

const INTRODUCTION = `# API reference

Everything that \`firnlake\` exports, generated from its declarations by \`npm run api\`. Every member is read-only. The other pages show the calls in use, beginning with [Tables](tables.md).`

/** A longer type is machinery for the compiler, and its comment says more than its definition. */
const LONGEST_ALIAS = 320

const SECTIONS = {
  Functions: ({ kind, exposure }) => exposure === 'value' && kind !== 'class',
  Classes: ({ kind }) => kind === 'class',
  'Options and results': ({ kind, exposure }) => kind === 'interface' && exposure !== 'hidden',
  'Other types': ({ exposure }) => exposure !== 'hidden',
  'Types that are mentioned above, but not exported': () => true,
}

const prose = (doc) =>
  doc
    .replace(/^\/\*\*|\*\/$|^ \*(?!\/)/gm, '')
    .replace(/@(example|ts-expect-error).*/s, '')
    .replace(/\s+/g, ' ')
    .trim()

const oneLine = (code) =>
  uncommented(code)
    .replace(/\s+/g, ' ')
    .replace(/^function |readonly (?=[\w$]+\??:)|(, )?\.\.\.extra: \[\]|;$|;(?= \})/g, '')

function bullet({ doc, code }) {
  const line = oneLine(code)
  const isMachinery = line.startsWith('type ') && (line.length > LONGEST_ALIAS || line.includes('`'))
  return `- \`${isMachinery ? /^type \w+/.exec(line)[0] : line}\` ${prose(doc)}`.trimEnd()
}

function describe({ name, kind, items }) {
  if (kind !== 'class' && kind !== 'interface') return items.map(bullet).join('\n')
  const [{ doc, code }] = items
  const [, head, body] = /^(.*?) \{\n(.*)\}$/s.exec(code)
  const members = splitItems(body.replace(/^ {4}/gm, '')).map(bullet)
  const heritage = head === `${kind} ${name}` ? '' : `\`${oneLine(head)}\``
  return `\n${[`### ${name}`, `${prose(doc)} ${heritage}`.trim(), members.join('\n')].filter(Boolean).join('\n\n')}\n`
}

/** The page, for the declarations that `readApi` gives. */
export function renderReference(declarations) {
  const sectionOf = (declaration) => Object.keys(SECTIONS).find((title) => SECTIONS[title](declaration))
  const hasHeading = ({ kind }) => Number(kind === 'class' || kind === 'interface')
  const sections = Object.keys(SECTIONS).map((title) => {
    const own = declarations.filter((declaration) => sectionOf(declaration) === title)
    return `## ${title}\n\n${own
      .sort((a, b) => hasHeading(a) - hasHeading(b))
      .map(describe)
      .join('\n')}`
  })
  return `${[INTRODUCTION, ...sections]
    .join('\n\n')
    .replace(/\n{3,}/g, '\n\n')
    .trimEnd()}\n`
}
