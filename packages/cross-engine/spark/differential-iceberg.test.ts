import { ICEBERG } from './differential/iceberg.js'
import { testTakingTurns } from './differential/suite.js'

await testTakingTurns(ICEBERG, { tables: 9 })
