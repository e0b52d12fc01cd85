import { getOrCreate } from '@firnlake/model/collections'
import { type Answer, type Question, type SurveyedCatalog, surveyTables } from './other-tables.js'

// Before a clean-up deletes anything it reads all other tables, so cleaning each table in turn would be quadratic.
// Reusing an earlier survey would miss a table that has listed a file since. So in a sweep each clean-up waits
// with its question while the next tables get as far, and one survey, begun after all have asked, answers them all.

// Waiting clean-ups hold their lists of files in memory, and free no space.
const MAX_WAITING_FILES = 500_000
const MAX_WAITING_MS = 60_000

/** A clean-up that has asked, and has no answer yet. */
interface Asked {
  readonly question: Question
  readonly heldFiles: number
  answer(answer: Promise<Answer>): void
}

/** A table's job in a sweep. */
interface Job {
  readonly name: string
  readonly ended: Promise<undefined>
}

/** For each catalog, by table, the sweep that is waiting for that table's next question. */
const listeners = new WeakMap<object, Map<string | null, (asked: Asked) => void>>()

/** Surveys the other tables as they are after this call. `heldFiles` is how many files the caller holds in memory. */
export async function askOtherTables(
  catalog: SurveyedCatalog,
  question: Question,
  heldFiles: number,
): Promise<Answer> {
  const listener = listeners.get(catalog)?.get(question.name)
  if (listener) return new Promise((answer) => listener({ question, heldFiles, answer }))
  return (await surveyTables(catalog, [question]))[0]!
}

/** Runs `work` for each table, one at a time, and lets their clean-ups share surveys. `work` must not fail. */
export async function sharingSurveys(
  catalog: SurveyedCatalog,
  names: readonly string[],
  work: (name: string) => Promise<void>,
): Promise<void> {
  const listening = getOrCreate(listeners, catalog, () => new Map())
  const waiting: { readonly job: Job; readonly asked: Asked }[] = []
  let [heldFiles, sinceMs] = [0, 0]

  /** Lets a job run until it asks or ends. */
  const step = async (job: Job): Promise<void> => {
    const asked = await new Promise<Asked | undefined>((resolve) => {
      const stop = (question: Asked | undefined): void => {
        if (listening.get(job.name) === stop) listening.delete(job.name)
        resolve(question)
      }
      listening.set(job.name, stop)
      void job.ended.then(stop)
    })
    if (!asked) return
    if (waiting.push({ job, asked }) === 1) sinceMs = catalog.runtime.now()
    heldFiles += asked.heldFiles
  }
  const answerAll = async (): Promise<void> => {
    while (waiting.length > 0) {
      const round = waiting.splice(0)
      const survey = surveyTables(
        catalog,
        round.map(({ asked }) => asked.question),
      )
      for (const [index, { job, asked }] of round.entries()) {
        asked.answer(survey.then((answers) => answers[index]!))
        await step(job)
      }
    }
    heldFiles = 0
  }

  for (const name of names) {
    await step({ name, ended: work(name).then(() => undefined) })
    const hasWaitedLong = catalog.runtime.now() - sinceMs > MAX_WAITING_MS
    if (heldFiles > MAX_WAITING_FILES || hasWaitedLong) await answerAll()
  }
  await answerAll()
}
