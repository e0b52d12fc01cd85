const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']
// Swedish has the order and the 24 hours of ISO 8601.
const CLOCK = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium' })
const ZONE = new Intl.DateTimeFormat('en', { timeZoneName: 'short' })

export function number(value: number | null): string {
  return value === null ? 'unknown' : value.toLocaleString('en')
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`
}

export function bytes(size: number): string {
  const power = Math.floor(Math.log2(Math.max(size, 1)) / 10)
  return `${(size / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`
}

export function zoneAt(date: Date): string {
  return ZONE.formatToParts(date).find(({ type }) => type === 'timeZoneName')!.value
}

/** In the browser's zone, which it names. */
export function time(iso: string): string {
  return `${CLOCK.format(new Date(iso))} ${zoneAt(new Date(iso))}`
}

/** A Delta Lake version whole, or the start of a snapshot id. */
export function shortId(id: string): string {
  return id.length > 9 ? id.slice(0, 7) : `v${id}`
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1)
}

/** Spells out what would be invisible or would reorder the text around it. Tabs and line breaks stay. */
export function visible(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]|[\p{Bidi_Control}\u200b\ufeff]/gu, (character) => {
    const code = character.charCodeAt(0)
    return code < 0x20
      ? String.fromCharCode(0x2400 + code)
      : `⟨U+${code.toString(16).toUpperCase().padStart(4, '0')}⟩`
  })
}
