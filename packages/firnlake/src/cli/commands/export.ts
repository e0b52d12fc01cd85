import type { Command } from 'commander'

/** `firnlake export` */
export function addExportCommand(program: Command): void {
  program.command('export').description("write a table's rows to a CSV, JSON Lines or Parquet file")
}
