#!/usr/bin/env node
import { runCommandLine } from './program.js'

// `print` hears of a failed write itself, and there is nowhere to report one to standard error.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined)

await runCommandLine(process.argv.slice(2))
