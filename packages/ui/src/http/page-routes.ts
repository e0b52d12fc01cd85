import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { FastifyInstance } from 'fastify'

const ASSETS = { 'page.js': 'text/javascript', 'page.css': 'text/css', 'icon.svg': 'image/svg+xml' }

/** Serves the built page, which holds no data. No part of a request ever becomes a path. */
export async function addPageRoutes(app: FastifyInstance): Promise<void> {
  const manifest = createRequire(import.meta.url).resolve('firnlake/package.json')
  async function serve(url: string, name: string, type: string): Promise<void> {
    const content = await readFile(join(manifest, '../dist/ui/page', name))
    app.get(url, (_, reply) => reply.type(`${type}; charset=utf-8`).send(content))
  }
  for (const [name, type] of Object.entries(ASSETS)) await serve(`/assets/${name}`, name, type)
  // The page's router tells the views apart.
  await serve('/:view?', 'index.html', 'text/html')
}
