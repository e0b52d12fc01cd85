import { DELTA } from './differential/delta.js'
import { testTakingTurns } from './differential/suite.js'

await testTakingTurns(DELTA, { tables: 4 })
