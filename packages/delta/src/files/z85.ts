// The Base85 variant in which the log holds deletion vectors, and the UUIDs of their files.
// https://rfc.zeromq.org/spec/32/

const ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'

/** Five characters for every four bytes. */
export function encodeZ85(bytes: Buffer): string {
  let text = ''
  for (let at = 0; at < bytes.length; at += 4) {
    const word = bytes.readUInt32BE(at)
    for (let power = 4; power >= 0; power--) text += ALPHABET[Math.floor(word / 85 ** power) % 85]
  }
  return text
}

/** Throws for text that is not Z85. */
export function decodeZ85(text: string): Buffer {
  // No group can start with `#`, so writers in Rust use it in place of each byte that a short last group lacks.
  const lacking = /^#{0,3}/.exec(text.slice(-5))![0].length
  const whole = text.slice(0, -5) + text.slice(-5).slice(lacking).padStart(5, '0')
  if (text.length % 5 !== 0) throw new Error('a deletion vector is not valid Z85')
  const bytes = Buffer.alloc((text.length / 5) * 4)
  for (let group = 0; group < text.length / 5; group++) {
    const digits = Array.from(whole.slice(group * 5, group * 5 + 5), (digit) => ALPHABET.indexOf(digit))
    const word = digits.reduce((sum, digit) => sum * 85 + digit, 0)
    if (digits.includes(-1) || word >= 2 ** 32) throw new Error('a deletion vector is not valid Z85')
    bytes.writeUInt32BE(word, group * 4)
  }
  return lacking > 0 ? Buffer.concat([bytes.subarray(0, -4), bytes.subarray(lacking - 4)]) : bytes
}
