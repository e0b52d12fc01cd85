// What a run is about: who works when, and how much time passes in between.
import { DAY_MS } from '../world/world.js'

/** A crowd at work for a few moments, on tables that keep little history, so that everything races. */
async function rush(simulation) {
  const { random } = simulation.world
  const { fifthRoles, rounds } = simulation.format
  const cleaner = random.weighted({ maintainer: 2, forcer: 1 })
  const roles = ['writer', cleaner, 'writer', 'appender', random.pick(fifthRoles)]
  if (random.chance(0.25)) roles.push(random.pick(['reader', 'maintainer', 'appender']))
  await simulation.play(roles, 0, () => random.between(...rounds))

  if (!random.chance(0.25)) return
  // Days go by with no call running, so that orphans and snapshots come of age.
  await simulation.wait(random.pick([4, 6]) * DAY_MS)
  await simulation.play([...roles, 'janitor'], rounds[1], () => 1)
}

/** Weeks in which a table is mostly left alone. Now and then it is changed or rolled back, and tidied by default. */
async function weeks(simulation) {
  const { random } = simulation.world
  const roles = ['writer', 'undoer', 'caretaker', random.pick(['appender', 'writer', 'reader'])]
  await simulation.play(['writer'], 0, () => 1)
  for (let spell = 1, last = random.between(2, 4); spell <= last; spell++) {
    // Either side of each default: 3 days for orphans, 5 for snapshots, and 7 and 30 for Delta's files and log.
    await simulation.wait(random.fraction() * random.pick([0.2, 4, 10, 10, 45]) * DAY_MS)
    await simulation.play(roles, spell, (role) => Number(random.chance(role === 'caretaker' ? 0.9 : 0.55)))
  }
}

/** `retention` gives the tables' settings for it, in place of the short ones that they are drawn with. */
export const PLOTS = {
  rush: { play: rush },
  weeks: {
    play: weeks,
    retention: (format, random) => format.retention(random.pick([undefined, undefined, 2 * DAY_MS])),
  },
}
