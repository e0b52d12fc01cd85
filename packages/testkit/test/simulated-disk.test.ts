// The simulated disk has to be as harsh as a real one, or the flushes that the product makes are never missed.
import { expect, test } from 'vitest'
import { Random } from '../simulation/workload/random.js'
import { Disk } from '../simulation/world/disk.js'

/** Every listing of `/log` that a power cut can leave, after the steps are done on two flushed drafts. */
function listingsAfter(steps) {
  const listings = new Set()
  for (let seed = 1; seed <= 30; seed++) {
    const disk = new Disk(() => 0)
    for (const name of ['a', 'b']) {
      disk.create(`/drafts/${name}`)
      disk.append(`/drafts/${name}`, Buffer.from(name))
      disk.flush([`/drafts/${name}`])
    }
    steps(disk)
    disk.losePower(new Random(seed))
    listings.add(String(disk.list('/log').map((name) => `${name}=${Buffer.from(disk.read(`/log/${name}`))}`)))
  }
  return [...listings].sort()
}

test.each(['publish', 'link'])('names that %s gave are lost, last first, until a flush', (method) => {
  const nameBoth = (disk) => {
    disk[method]('/drafts/a', '/log/1')
    disk[method]('/drafts/b', '/log/2')
  }
  expect(listingsAfter(nameBoth)).toEqual(['', '1=a', '1=a,2=b'])
  const nameAndFlush = (disk) => {
    nameBoth(disk)
    disk.flush(['/log/2'])
  }
  expect(listingsAfter(nameAndFlush)).toEqual(['1=a,2=b'])
})

test('a file that was replaced can come back', () => {
  const replace = (disk) => {
    disk.publish('/drafts/a', '/log/1')
    disk.flush(['/log/1'])
    expect(disk.publish('/drafts/b', '/log/1')).toBe(false)
    disk.publish('/drafts/b', '/log/1', { replace: true })
  }
  expect(listingsAfter(replace)).toEqual(['1=a', '1=b'])
})
