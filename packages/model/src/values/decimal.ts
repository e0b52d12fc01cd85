/** An exact number: `units` × 10^-`scale`. Also seconds since the epoch or since midnight. */
export interface Exact {
  readonly units: bigint
  readonly scale: number
}

/** A quotient rounded down, and whether nothing was lost. */
export interface Rounded {
  readonly floor: bigint
  readonly exact: boolean
}

const NUMBER = /^([+-]?)(\d{0,400})(?:\.(\d{0,400}))?(?:e([+-]?\d{1,3}))?$/i

/** Twice what 38 digits need. The time to decode a decimal grows with the square of its length. */
export const MAX_DECIMAL_BYTES = 32

const POWERS_OF_TEN = Array.from({ length: 39 }, (_, exponent) => 10n ** BigInt(exponent))

/** Reads decimal or scientific notation without rounding. */
export function parseExact(text: string): Exact | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? []
  if (whole === '' && fraction === '') return undefined
  return { units: BigInt(`${sign}${whole}${fraction}`), scale: fraction.length - Number(exponent) }
}

/** Division that rounds down. `bigint` division rounds toward zero, which is wrong before 1970. */
export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor
  return dividend < 0n && quotient * divisor !== dividend ? quotient - 1n : quotient
}

/** How many steps of `step` × 10^-`scale` the number holds. */
export function rescale(value: Exact, scale: number, step = 1n): Rounded {
  if (value.scale === scale && step === 1n) return { floor: value.units, exact: true }
  const digits = Math.abs(scale - value.scale)
  const shift = POWERS_OF_TEN[digits] ?? 10n ** BigInt(digits)
  const [dividend, divisor] = scale > value.scale ? [value.units * shift, step] : [value.units, step * shift]
  const floor = floorDivide(dividend, divisor)
  return { floor, exact: floor * divisor === dividend }
}

/** Plain notation with exactly `scale` digits after the point. */
export function formatDecimal(units: bigint, scale: number): string {
  if (scale <= 0) return String(units * 10n ** BigInt(-scale))
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0')
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

/** The fewest bytes that hold any decimal of that precision. */
export function decimalWidth(precision: number): number {
  return toTwosComplement(10n ** BigInt(precision) - 1n).length
}

/** Big-endian two's complement: the shortest form, or widened to `width` bytes. */
export function toTwosComplement(value: bigint, width = 1): Uint8Array {
  let length = width
  while (BigInt.asIntN(length * 8, value) !== value) length++
  const hex = BigInt.asUintN(length * 8, value).toString(16)
  return Buffer.from(hex.padStart(length * 2, '0'), 'hex')
}

/** The number in big-endian two's complement bytes. */
export function fromTwosComplement(bytes: Uint8Array): bigint {
  let value = 0n
  for (const byte of bytes) value = (value << 8n) | BigInt(byte)
  return BigInt.asIntN(bytes.length * 8, value)
}
