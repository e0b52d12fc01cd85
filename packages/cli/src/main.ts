#!/usr/bin/env node
import { createRequire } from 'node:module'
import { createProgram, runCommandLine } from './program.js'

const { version } = createRequire(import.meta.url)('firnlake/package.json') as { version: string }

// `print` hears of a failed write itself, and there is nowhere to report one to standard error.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined)

await runCommandLine(createProgram(version), process.argv.slice(2))
