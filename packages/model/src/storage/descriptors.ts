import pLimit, { type LimitFunction } from 'p-limit'

// Well above the thread pool's size, and a quarter of the 256 descriptors that macOS gives a process.
const MAX_OPEN_FILES = 64

/**
 * Runs work that keeps one file open while it waits, once few enough others are doing so in the whole
 * process. The work must not ask for a second descriptor, or 64 such calls would wait for each other.
 */
export const holdingDescriptor: LimitFunction = pLimit(MAX_OPEN_FILES)
