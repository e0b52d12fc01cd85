import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, onTestFinished, test, vi } from 'vitest'
import { complete } from '../src/shell/completion.js'
import { HISTORY_SIZE, HistoryFile, historyPath } from '../src/shell/history-file.js'

test.each([
  ['sele', ['select']],
  ['SELECT * FR', ['FROM']],
  ['select * from ', ['db.events', 'ops.log', 'events']],
  ['select * from e', ['events']],
  ['select 1 from (db.e', ['db.events']],
  ['.ta', ['.tables']],
  ['select ', []],
])('%j completes to %j', (line, words) => {
  const vocabulary = {
    commands: ['.tables'],
    tables: ['db.events', 'ops.log', 'db.\x1b[2J'],
    namespace: 'db',
  }
  expect(complete(line, vocabulary)[0]).toEqual(words)
})

test('the history is in the state folder, unless it is put elsewhere', () => {
  expect(historyPath({ XDG_STATE_HOME: '/state' })).toBe(join('/state', 'firnlake', 'history'))
  expect(historyPath({ XDG_STATE_HOME: 'relative' })).toContain(join('.local', 'state', 'firnlake'))
  expect(historyPath({ XDG_STATE_HOME: '/state', FIRNLAKE_HISTORY: '' })).toBe('')
})

test('the history is private, shared between shells, and survives a damaged line', () => {
  const path = join(tempFolder(), 'state', 'history')
  const [one, other] = [new HistoryFile(path), new HistoryFile(path)]
  one.add('SELECT\n1;')
  one.add('SELECT\n1;')
  appendFileSync(path, '"cut sho\n')
  other.add('.tables')
  expect(new HistoryFile(path).entries).toEqual(['.tables', 'SELECT\n1;'])
  expect(statSync(path).mode & 0o777).toBe(0o600)
})

test('a long history is cut back to its newest entries', () => {
  const path = join(tempFolder(), 'history')
  const lines = Array.from({ length: 2 * HISTORY_SIZE + 1 }, (_, at) => `"${at}"\n`)
  writeFileSync(path, lines.join(''))
  expect(new HistoryFile(path).entries[0]).toBe(String(2 * HISTORY_SIZE))
  expect(readFileSync(path, 'utf8')).toBe(lines.slice(-HISTORY_SIZE).join(''))
})

test('a history that cannot be saved is mentioned once, and still recalled', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  onTestFinished(() => write.mockRestore())
  const history = new HistoryFile(tempFolder())
  history.add('SELECT 1;')
  expect([history.entries, write.mock.calls]).toEqual([
    ['SELECT 1;'],
    [[expect.stringContaining('will not be saved')]],
  ])
})
