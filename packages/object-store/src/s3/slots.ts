const REQUESTS_IN_FLIGHT = 64

const servers = new Map<string, { busy: number; readonly waiting: (() => void)[] }>()

/** Runs a request once few enough are under way to its server, from the whole process. */
export async function inSlot<Result>(server: string, request: () => Promise<Result>): Promise<Result> {
  const slots = servers.get(server) ?? { busy: 0, waiting: [] }
  servers.set(server, slots)
  if (slots.busy < REQUESTS_IN_FLIGHT) slots.busy++
  else await new Promise<void>((resolve) => slots.waiting.push(resolve))
  try {
    return await request()
  } finally {
    const next = slots.waiting.shift()
    if (next) next()
    else if (--slots.busy === 0) servers.delete(server)
  }
}
