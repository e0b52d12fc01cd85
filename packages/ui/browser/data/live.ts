import { type QueryClient, type UseQueryResult, useQueryClient } from '@tanstack/react-query'
import { useEffect, useRef } from 'react'
import { FIXED, polled, useCall } from './api.js'

/** Polls a table's stamp, and when that changes asks again for what the page shows of the table. */
export function useLiveTable(table: string, everyMs: number): UseQueryResult<string> {
  const client = useQueryClient()
  const stamp = useCall('stamp', { table }, { ...FIXED, ...polled(everyMs) })
  const seen = useRef(stamp.data)
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== stamp.data) refresh(client, table)
    seen.current = stamp.data
  }, [client, table, stamp.data])
  return stamp
}

function refresh(client: QueryClient, table: string): void {
  for (const { queryKey, meta, promise } of client.getQueryCache().findAll({ queryKey: [{ table }] })) {
    if (meta?.ignoresCommits) continue
    const again = (): Promise<void> =>
      client.invalidateQueries(
        { queryKey, exact: true, refetchType: meta?.isCostly ? 'none' : 'active' },
        { cancelRefetch: false },
      )
    // One that is on its way may predate the commit. Cancelling it would starve it on a table that commits each second.
    Promise.resolve(promise).then(again, again)
  }
}
