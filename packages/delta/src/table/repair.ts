import type { Actions } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { type DefiningActions, definitionOf } from './definition.js'
import { hasInvariants } from './redefine.js'
import { inSparkSpelling } from './spark-properties.js'
import { withFeatures } from './table-features.js'

/**
 * A commit's actions, with those that mend a definition which we can read and Spark cannot: a property value that it
 * cannot parse, or a list of features that lacks the one for NOT NULL. The same object if nothing needs mending.
 */
export function withRepairs(place: LogPlace, before: DefiningActions, actions: Actions): Actions {
  const { protocol = before.protocol, metadata = before.metadata } = actions
  const configuration = inSparkSpelling(metadata.configuration)
  const lacksInvariants =
    protocol.writerFeatures?.includes('invariants') === false &&
    hasInvariants(definitionOf(place, { protocol, metadata }).schema.fields)
  if (configuration === metadata.configuration && !lacksInvariants) return actions
  return {
    ...actions,
    protocol: lacksInvariants ? withFeatures(protocol, ['invariants']) : actions.protocol,
    metadata: configuration === metadata.configuration ? actions.metadata : { ...metadata, configuration },
  }
}
