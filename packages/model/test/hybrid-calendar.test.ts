import { rebaseDays, secondsRebaser } from '@firnlake/model/values/hybrid-calendar'
import { formatDate } from '@firnlake/model/values/temporal'
import { expect, test } from 'vitest'

test.each([
  [-141_427, '1582-10-15'],
  [-141_428, '1582-10-04'],
  [-354_220, '1000-03-01'],
  [-354_221, '1000-03-01'],
  [-354_222, '1000-02-28'],
  [-719_164, '0001-01-01'],
  [-719_165, '0000-12-31'],
])('day %d of the hybrid calendar is %s', (days, date) => {
  expect(formatDate(rebaseDays(days))).toBe(date)
})

test.each([
  ['UTC', -62_135_769_600, 172_800],
  ['+08:00', -3_000_000_000, 0],
  ['GMT+08:00', -12_219_292_801, 0],
  ['UTC', -12_219_292_801, -864_000],
  ['America/Los_Angeles', -2_717_640_001, -422],
  ['America/Los_Angeles', -2_717_640_000, 0],
  ['Asia/Kolkata', -3_000_000_000, 530],
])('in %s, second %d moves by %d', (zone, seconds, shift) => {
  expect(secondsRebaser(zone)(seconds) - seconds).toBe(shift)
})

test.each(['Asia/Manila', 'PST8PDT', 'Middle/Earth'])('the early history of %s is not known', (zone) => {
  expect(secondsRebaser(zone)).toBeUndefined()
})
