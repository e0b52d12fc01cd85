import { expect } from 'vitest'

/** Matches an error by its code and some words of its message. */
export const naming = (code, words) => ({ code, message: expect.stringContaining(words) })
