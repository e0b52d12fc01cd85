/** In the summary of an erasure's own commit, on either format: how many current rows it took. */
export const ERASED_ROWS = 'firnlake.erased-rows'
