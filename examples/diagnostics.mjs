// Feeds what firnlake publishes on node:diagnostics_channel to a logger and to OpenTelemetry's metrics.
import { subscribe } from 'node:diagnostics_channel'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { metrics } from '@opentelemetry/api'
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  MeterProvider,
  PeriodicExportingMetricReader,
} from '@opentelemetry/sdk-metrics'
import { openCatalog } from 'firnlake'

// One line of JSON for each event, as pino writes. Snapshot ids are bigints, which JSON has no form for.
function log(level, message, fields) {
  const plain = (_key, value) => (typeof value === 'bigint' || value instanceof Error ? String(value) : value)
  console.log(JSON.stringify({ level, message, ...fields }, plain))
}

subscribe('firnlake:retry', (event) => log('info', 'commit tried again', event))
subscribe('firnlake:upkeep', (event) => log('info', 'upkeep done', event))
subscribe('firnlake:upkeep-error', (event) => log('error', 'upkeep failed', event))

// A service would use the OTLP exporter here.
const exporter = new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE)
const provider = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter })] })
metrics.setGlobalMeterProvider(provider)

const meter = metrics.getMeter('firnlake')
const commits = meter.createHistogram('firnlake.commit.duration', { unit: 's' })
const waits = meter.createHistogram('firnlake.wait.duration', { unit: 's' })
const upkeep = meter.createHistogram('firnlake.upkeep.duration', { unit: 's' })
const retries = meter.createCounter('firnlake.commit.retries')
const failures = meter.createCounter('firnlake.upkeep.failures')

subscribe('firnlake:commit', ({ table, operation, durationMs }) =>
  commits.record(durationMs / 1000, { table, operation: operation ?? 'metadata' }),
)
subscribe('firnlake:wait', ({ table, reason, durationMs }) =>
  waits.record(durationMs / 1000, { table, reason }),
)
subscribe('firnlake:upkeep', ({ table, task, durationMs }) =>
  upkeep.record(durationMs / 1000, { table, task }),
)
subscribe('firnlake:retry', ({ table, reason }) => retries.add(1, { table, reason }))
subscribe('firnlake:upkeep-error', ({ table, task }) => failures.add(1, { table, task }))

// Something to watch: two connections, each with a writer on the same table.
const warehouse = await mkdtemp(join(tmpdir(), 'firnlake-'))
async function write(source) {
  const catalog = await openCatalog(warehouse)
  const ticks = await catalog.createTable('db.ticks', {
    schema: { source: 'string', tick: 'int' },
    ifNotExists: true,
  })
  const writer = ticks.writer()
  for (let tick = 0; tick < 20; tick++) await writer.write({ source, tick })
  await catalog.close()
}
await Promise.all([write('north'), write('south')])
await rm(warehouse, { recursive: true })

await provider.forceFlush()
const collected = exporter.getMetrics().at(-1).scopeMetrics[0].metrics
console.table(
  collected.flatMap(({ descriptor, dataPoints }) =>
    dataPoints.map(({ attributes, value }) => ({
      metric: descriptor.name,
      labels: Object.values(attributes).join(' '),
      count: value.count ?? value,
    })),
  ),
)
await provider.shutdown()
