const FILES_AHEAD = 16
/** As stored. What they decode to is larger. */
const BYTES_AHEAD = 16 * 2 ** 20

/**
 * The reads of some files, in order, with the first step of the next few begun already, so that their round trips
 * overlap. `weigh` gives a file's size, or `Infinity` if it is not to be begun early.
 */
export function* readAhead<File, Piece>(
  files: readonly File[],
  weigh: (file: File) => number,
  read: (file: File) => AsyncGenerator<Piece>,
): Generator<AsyncGenerator<Piece>> {
  const begun: AsyncGenerator<Piece>[] = []
  let bytes = 0
  for (const [index, file] of files.entries()) {
    const current = begun.shift()
    if (current) bytes -= weigh(file)
    for (const next of files.slice(index + 1 + begun.length, index + 1 + FILES_AHEAD)) {
      if (bytes + weigh(next) > BYTES_AHEAD) break
      bytes += weigh(next)
      begun.push(begin(read(next)))
    }
    yield current ?? read(file)
  }
}

function begin<Piece>(pieces: AsyncGenerator<Piece>): AsyncGenerator<Piece> {
  const first = pieces.next()
  // A failure is raised in its turn, or never if the reader stops before that.
  first.catch(() => undefined)
  return (async function* () {
    const { done, value } = await first
    if (done) return
    yield value
    yield* pieces
  })()
}
