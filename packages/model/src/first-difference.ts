/** Where to start showing two texts so that their first difference is among the first `room` characters. */
export function startNearDifference(one: string, other: string, room: number): number {
  let shared = 0
  while (shared < one.length && one[shared] === other[shared]) shared++
  const start = shared < room ? 0 : shared - Math.floor(room / 2)
  // Not between the halves of a surrogate pair.
  return (one.codePointAt(start - 1) ?? 0) > 0xffff ? start - 1 : start
}
