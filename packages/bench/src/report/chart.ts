import { TITLES } from '../engine.js'
import { formatNumber } from '../figures.js'
import type { Headline } from './headlines.js'

const COLUMNS = 4
const PANEL = { width: 220, height: 128 }
const BAR = { left: 76, longest: 84, height: 11, top: 42, step: 18 }
// Middle tones, which read on white and on black: an image cannot know the theme of its page.
const COLORS = { ours: '#2f81f7', rest: '#737c87' }

/** One small bar chart for each headline, each on its own linear scale from zero. */
export function drawChart(headlines: readonly Headline[]): string {
  const [width, height] = [COLUMNS * PANEL.width, Math.ceil(headlines.length / COLUMNS) * PANEL.height]
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="${COLORS.rest}">`,
    '<title>firnlake beside delta-rs, PyIceberg and Iceberg Java</title>',
    ...headlines.flatMap(drawPanel),
    '</svg>\n',
  ].join('\n')
}

function drawPanel({ title, unit, values }: Headline, index: number): string[] {
  const [x, y] = [(index % COLUMNS) * PANEL.width + 4, Math.floor(index / COLUMNS) * PANEL.height]
  const largest = Math.max(...values.values())
  const bars = [...values].flatMap(([engine, value], row) => {
    const top = BAR.top + row * BAR.step
    const baseline = top + BAR.height - 1
    const length = Math.max(1, Math.round((BAR.longest * value) / largest))
    const isOurs = engine === 'firnlake'
    return [
      isOurs ? `<g fill="${COLORS.ours}" font-weight="bold">` : '<g>',
      `<text y="${baseline}">${TITLES[engine]}</text>`,
      `<rect x="${BAR.left}" y="${top}" width="${length}" height="${BAR.height}" opacity="${isOurs ? 1 : 0.55}"/>`,
      `<text x="${BAR.left + length + 5}" y="${baseline}">${formatNumber(value)}</text>`,
      '</g>',
    ].join('')
  })
  return [
    `<g transform="translate(${x} ${y})">`,
    `<text y="17" font-size="13" font-weight="bold">${title}</text>`,
    `<text y="32" font-size="11">${unit}, ${unit === 'ms' ? 'shorter' : 'longer'} is better</text>`,
    ...bars,
    '</g>',
  ]
}
