import { type JsonObject, JsonReader, parseVerbatimJson, stringifyJson } from '@firnlake/model/json'

/** An earlier metadata file of the table. */
export interface MetadataLogEntry {
  readonly location: string
  readonly timestampMs: number
  readonly extra?: JsonObject
}

/** JSON escapes a line break in a string, so this is found only between entries. */
const SEPARATOR = ',\n'

/** A table's earlier metadata files, oldest first. They are held as JSON text, since a commit touches only the ends. */
export class MetadataLog {
  static readonly EMPTY: MetadataLog = new MetadataLog([])

  readonly #lines: readonly string[]

  private constructor(lines: readonly string[]) {
    this.#lines = lines
  }

  /** The log of any engine's metadata file. */
  static read(entries: readonly JsonReader[]): MetadataLog {
    return MetadataLog.of(entries.map(readEntry))
  }

  static of(entries: readonly MetadataLogEntry[]): MetadataLog {
    return new MetadataLog(entries.map(toLine))
  }

  /** The inverse of `text`. */
  static fromText(text: string): MetadataLog {
    return new MetadataLog(text === '' ? [] : text.split(SEPARATOR))
  }

  /** The inside of its JSON array. */
  get text(): string {
    return this.#lines.join(SEPARATOR)
  }

  entries(): MetadataLogEntry[] {
    return this.#lines.map((line) => readEntry(new JsonReader(parseVerbatimJson(line), 'metadata-log')))
  }

  locations(): string[] {
    return this.entries().map(({ location }) => location)
  }

  /** The log with one more entry and no more than `limit`, and the entries that it loses. */
  add(entry: MetadataLogEntry, limit: number): { kept: MetadataLog; lost: MetadataLog } {
    const lines = [...this.#lines, toLine(entry)]
    const lost = lines.splice(0, Math.max(0, lines.length - limit))
    return { kept: new MetadataLog(lines), lost: new MetadataLog(lost) }
  }
}

function readEntry(json: JsonReader): MetadataLogEntry {
  return {
    location: json.string('metadata-file'),
    timestampMs: json.integer('timestamp-ms'),
    extra: json.rest(),
  }
}

function toLine({ location, timestampMs, extra }: MetadataLogEntry): string {
  return stringifyJson({ 'metadata-file': location, 'timestamp-ms': timestampMs, ...extra })
}
