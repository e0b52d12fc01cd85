import { runPeer } from './peer.js'

export { longsAsText } from './peer.js'

/**
 * Runs Python against a warehouse folder, as `runPeer` describes, with these names too:
 * - `catalog`: a PyIceberg catalog on the folder's `catalog.db`, which is created if missing
 * - `ids(scan)`: the sorted `id` column
 * - `append(table, records)`: commits dicts, and gives the snapshot id as text
 */
export const pyiceberg = (folder, code, args) => runPeer('pyiceberg', folder, code, args)
