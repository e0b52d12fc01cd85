import { readFileSync } from 'node:fs'
import Ajv from 'ajv/dist/2020.js'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { everyRestCall } from '../test/support/rest-traffic.js'
import { sharedWarehouse } from '../test/support/warehouse.js'

if (!process.env.FIRNLAKE_OPENAPI)
  throw new Error(
    'Set FIRNLAKE_OPENAPI to the path of open-api/rest-catalog-open-api.yaml from apache/iceberg.',
  )
const spec = parse(readFileSync(process.env.FIRNLAKE_OPENAPI, 'utf8'), (_, value) => {
  // `nullable` is OpenAPI's older word for a second type.
  const { nullable, ...rest } = value ?? {}
  return nullable === undefined ? value : nullable ? { anyOf: [rest, { type: 'null' }] } : rest
})
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(spec, 'spec')
const { open } = sharedWarehouse()

const resolved = (node) =>
  node?.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((parent, key) => parent[key], spec)
    : node

/** With `isClosed`, a member that the spec does not name is a fault, so that a misspelt optional one shows. */
function faultsOf(schema, value, isClosed) {
  const linked = JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"spec#/'))
  const check = ajv.compile({ ...linked, ...(isClosed && { unevaluatedProperties: false }) })
  return check(value)
    ? []
    : check.errors.map(
        ({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`,
      )
}

/** JSON Schema ignores discriminators, so each update and requirement is checked against its own kind. */
function changeFaults({ updates, requirements }) {
  const against = (base, item) => {
    const { propertyName, mapping } = spec.components.schemas[base].discriminator
    const $ref = mapping[item[propertyName]]
    return $ref ? faultsOf({ $ref }, item, true) : [`${item[propertyName]} is unknown`]
  }
  return [
    ...updates.flatMap((each) => against('BaseUpdate', each)),
    ...requirements.flatMap((each) => against('TableRequirement', each)),
  ]
}

function check({ method, url, headers, body, answer }) {
  const { pathname, searchParams } = new URL(url.replace('tenants/a%7Cb', 'prefix'), 'http://host')
  const [template, path] = Object.entries(spec.paths).find(([each]) =>
    new RegExp(`^${each.replace(/{[^}]+}/g, '[^/]+')}$`).test(pathname),
  )
  const operation = path[method.toLowerCase()]
  const parameters = [...(path.parameters ?? []), ...(operation.parameters ?? [])].map(resolved)
  const faults = [...searchParams.keys()]
    .filter((key) => !parameters.some(({ name }) => name === key))
    .map((key) => `${key} is unknown`)

  if (body || operation.requestBody?.required) {
    const type = headers['content-type']
    const value =
      type === 'application/json' ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body))
    faults.push(...faultsOf(operation.requestBody.content[type].schema, value, true))
    faults.push(...(value['table-changes'] ?? (value.requirements ? [value] : [])).flatMap(changeFaults))
  }
  const response = resolved(operation.responses[answer.status])
  const schema = response?.content?.['application/json'].schema
  if (!response) faults.push(`the status ${answer.status} is unknown`)
  if (schema && typeof answer.body === 'string')
    faults.push(...faultsOf(schema, JSON.parse(answer.body), false))
  return { call: operation.operationId, faults: faults.map((fault) => `${method} ${template}: ${fault}`) }
}

test("our client's requests, and our server's answers, are as the OpenAPI document has them", async () => {
  const requests = await everyRestCall(await open())
  const checked = requests.map(check)
  expect([...new Set(checked.flatMap(({ faults }) => faults))]).toEqual([])
  expect(new Set(checked.map(({ call }) => call)).size).toBe(15)

  const tagging = requests.find(({ body }) => body.includes('max-ref-age-ms'))
  for (const member of ['max-ref-age-ms', 'ref-name', 'assert-table-uuid'])
    expect(check({ ...tagging, body: tagging.body.replace(member, 'misspelt') }).faults, member).not.toEqual(
      [],
    )
})
