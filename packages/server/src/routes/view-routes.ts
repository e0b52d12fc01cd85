import { namespaceOf } from '../protocol/read-request.js'
import { Refusal } from '../protocol/refusal.js'
import type { Route } from './route.js'

const VIEWS = 'namespaces/{namespace}/views'

async function noSuchView(): Promise<never> {
  throw new Refusal(404, 'NoSuchViewException', 'This catalog holds no views.')
}

/** There are no views, but engines look for one before they look for a table. */
export const VIEW_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    path: VIEWS,
    async handle({ catalog }, { levels }) {
      await catalog.namespaceProperties(namespaceOf(levels))
      return { body: { identifiers: [], 'next-page-token': null } }
    },
  },
  { method: 'GET', path: `${VIEWS}/{view}`, handle: noSuchView },
  { method: 'HEAD', path: `${VIEWS}/{view}`, handle: noSuchView },
  { method: 'DELETE', path: `${VIEWS}/{view}`, handle: noSuchView },
]
