#!/usr/bin/env node
import { createRequire } from 'node:module'
import { createProgram, runCommandLine } from './program.js'

const { version } = createRequire(import.meta.url)('firnlake/package.json') as { version: string }

// An unheard 'error' event would end the process. `print` reports its own failed writes, and stderr's cannot be reported.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined)

await runCommandLine(createProgram(version), process.argv.slice(2))
