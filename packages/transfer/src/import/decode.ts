import { isUtf8 } from 'node:buffer'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import iconv from 'iconv-lite'
import type { InputFile, OnRead } from './input-file.js'
import { countLineEnds, errorAt, type Note } from './records.js'

/** Reads a file's text from its start. */
export type ReadText = (onRead?: OnRead) => AsyncGenerator<string>

const NAME_IT = 'Name its encoding with --encoding, such as windows-1251 or shift_jis'

/** A file as text: UTF-16 if it starts like that, UTF-8 if all of it is, and otherwise Windows-1252. */
export async function openText(file: InputFile, given: string | undefined, note: Note): Promise<ReadText> {
  const encoding = given ?? wideEncoding(file.head) ?? 'utf-8'
  if (!/^utf-?8$/i.test(encoding) || (await isAllUtf8(file)))
    return (onRead) => decode(file, encoding, onRead)
  await requireWestern(file, given !== undefined)
  note(`${file.name} is not UTF-8, and was read as Windows-1252. If accents look wrong, pass --encoding.`)
  return (onRead) => decode(file, 'windows-1252', onRead)
}

function wideEncoding(head: Buffer): string | undefined {
  const hex = head.toString('hex', 0, 4)
  if (hex === 'fffe0000' || hex === '0000feff') return 'utf-32'
  if (/^(fffe|..00..00)/.test(hex)) return 'utf-16le'
  return /^(feff|00..00..)/.test(hex) ? 'utf-16be' : undefined
}

async function isAllUtf8(file: InputFile): Promise<boolean> {
  const decoder = new TextDecoder('utf-8', { fatal: true })
  try {
    for await (const chunk of file.bytes()) decoder.decode(chunk, { stream: true })
    decoder.decode()
    return true
  } catch (error) {
    if (error instanceof TypeError) return false
    throw error
  }
}

/** Refuses damaged UTF-8 and non-Western text. Any bytes decode as Windows-1252, so those would be garbled unnoticed. */
async function requireWestern(file: InputFile, mustBeUtf8: boolean): Promise<void> {
  const input = Readable.from(file.bytes(), { objectMode: false }).setEncoding('latin1')
  let [line, firstBad, isPartlyUtf8] = [0, 0, mustBeUtf8]
  try {
    for await (const text of createInterface({ input, crlfDelay: Infinity })) {
      line++
      if (!/[\x80-\xff]/.test(text)) continue
      if (isUtf8(Buffer.from(text, 'latin1'))) isPartlyUtf8 = true
      else firstBad ||= line
      const place = { file: file.name, line: firstBad }
      if (firstBad && isPartlyUtf8)
        throw errorAt(
          'CORRUPT_DATA_FILE',
          place,
          'this line is not UTF-8. Mend it, or pass another --encoding',
        )
      if (firstBad && /[\x80-\xff]{4}/.test(text))
        throw errorAt('INVALID_ARGUMENT', place, `this is neither UTF-8 nor Western text. ${NAME_IT}`)
    }
  } finally {
    input.destroy()
  }
}

// The TextDecoder of Node.js 20 reads Windows-1252 as Latin-1, which has no € and no curly quotes.
async function* decode(file: InputFile, encoding: string, onRead?: OnRead): AsyncGenerator<string> {
  const decoder = iconv.getDecoder(encoding)
  const hasReplacement = /^utf/i.test(encoding)
  let line = 1
  for await (const chunk of file.bytes(onRead)) {
    const text = decoder.write(chunk)
    if (!hasReplacement) {
      const [valid = ''] = text.split('\ufffd', 1)
      line += countLineEnds(valid)
      if (valid !== text)
        throw errorAt('INVALID_ARGUMENT', { file: file.name, line }, `this is not ${encoding}. ${NAME_IT}`)
    }
    yield text
  }
  yield decoder.end() ?? ''
}
