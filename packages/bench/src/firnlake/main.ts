import { createInterface } from 'node:readline'
import type { Format } from 'firnlake'
import type { Operations } from '../operations.js'
import { FirnlakeOperations } from './firnlake-operations.js'

const operations = new FirnlakeOperations(process.argv[2] as Format)
for await (const line of createInterface({ input: process.stdin })) {
  const { operation, request } = JSON.parse(line) as { operation: keyof Operations; request: never }
  console.log(JSON.stringify((await operations[operation](request)) ?? null))
}
await operations.close()
