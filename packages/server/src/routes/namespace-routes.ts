import type { Properties } from '@firnlake/catalog/api/catalog'
import { parseNamespace } from '@firnlake/catalog/api/names'
import { namespaceFolder } from '@firnlake/catalog/folders/table-folders'
import { show } from '@firnlake/model/errors'
import { LEVEL_SEPARATOR, namespaceOf, readStrings } from '../protocol/read-request.js'
import { Refusal } from '../protocol/refusal.js'
import { pageOf, type Route, type Service } from './route.js'

const NAMESPACE = 'namespaces/{namespace}'

/** The endpoints for namespaces. */
export const NAMESPACE_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    path: 'namespaces',
    async handle({ catalog }, call) {
      const parent = call.query('parent')
      const all = await catalog.listNamespaces(
        parent ? namespaceOf(parent.split(LEVEL_SEPARATOR)) : undefined,
      )
      const { names, next } = pageOf(all, call)
      return {
        body: { namespaces: names.map((name) => parseNamespace(name).split('.')), 'next-page-token': next },
      }
    },
  },
  {
    method: 'POST',
    path: 'namespaces',
    writes: true,
    async handle(service, call) {
      const { namespace, properties } = call.body((json) => ({
        namespace: readStrings(json, 'namespace'),
        properties: json.optional('stringMap', 'properties') ?? {},
      }))
      checkLocation(service, properties)
      await service.catalog.createNamespace(namespaceOf(namespace), properties)
      return { body: { namespace, properties } }
    },
  },
  {
    method: 'GET',
    path: NAMESPACE,
    async handle({ catalog, confinement }, { levels, header }) {
      const properties = await catalog.namespaceProperties(namespaceOf(levels))
      // Iceberg Java's own catalogs always give a location, and Trino cannot create a table without one.
      const isJava = header('x-client-version')?.startsWith('Apache Iceberg')
      const location = isJava ? namespaceFolder(confinement.warehouse, levels.join('.')) : undefined
      return { body: { namespace: levels, properties: { location, ...properties } } }
    },
  },
  {
    method: 'HEAD',
    path: NAMESPACE,
    handle: async ({ catalog }, { levels }) => void (await catalog.namespaceProperties(namespaceOf(levels))),
  },
  {
    method: 'DELETE',
    path: NAMESPACE,
    writes: true,
    handle: async ({ catalog }, { levels }) => void (await catalog.dropNamespace(namespaceOf(levels))),
  },
  {
    method: 'POST',
    path: `${NAMESPACE}/properties`,
    writes: true,
    async handle(service, call) {
      const { set, remove } = call.body((json) => ({
        set: json.optional('stringMap', 'updates') ?? {},
        remove: [...new Set(json.has('removals') ? readStrings(json, 'removals') : [])],
      }))
      const contested = remove.find((key) => Object.hasOwn(set, key))
      if (contested !== undefined)
        throw new Refusal(
          422,
          'UnprocessableEntityException',
          `The property ${show(contested)} is both set and removed. Choose one.`,
        )
      checkLocation(service, set)
      const namespace = namespaceOf(call.levels)
      const before = await service.catalog.namespaceProperties(namespace)
      await service.catalog.updateNamespaceProperties(namespace, { set, remove })
      const had = (key: string): boolean => Object.hasOwn(before, key)
      return {
        body: {
          updated: Object.keys(set),
          removed: remove.filter(had),
          missing: remove.filter((key) => !had(key)),
        },
      }
    },
  },
]

/** A namespace's location must be in the warehouse, since the library's own users get their new tables there too. */
function checkLocation({ confinement }: Service, { location }: Properties): void {
  if (location !== undefined) confinement.require(location, 'namespace location')
}
