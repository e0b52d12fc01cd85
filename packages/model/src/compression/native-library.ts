import { FirnlakeError, messageOf } from '../errors.js'

/** Less than this is compressed sooner than it could be handed to the thread pool. */
export const COMPRESS_ON_POOL_BYTES: number = 32 * 1024

/**
 * Returns a function that loads a codec's native library on its first call, so that a program that never
 * meets the codec does not depend on the library.
 */
export function nativeLibrary<Library>(codec: string, name: string, load: () => Library): () => Library {
  let library: Library | undefined
  return () => {
    try {
      library ??= load()
      return library
    } catch (cause) {
      const reason = messageOf(cause).split(/\n|\. /)[0]
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `${codec} compression needs the native library ${name}, which did not load on ${process.platform}-${process.arch}: ${reason}. Install firnlake again on this machine, with optional dependencies, and let Node.js load addons. If the library has no build for this platform, keep the files in another codec, such as gzip.`,
        { cause },
      )
    }
  }
}
