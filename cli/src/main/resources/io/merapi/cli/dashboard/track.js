// The parts of a chart over time: its axis, its rows, and where a period lies in a row.

import { h } from "./dom.js";
import { DAY, HOUR, MINUTE, clock, date, percent } from "./format.js";

/** @import {Children} from "./dom.js" */
/** @import {Range} from "./types.js" */

const STEPS = [MINUTE, 2 * MINUTE, 3 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR,
  12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
const MOST_TICKS = 6;

/**
 * Where a time lies in a range, as a CSS length.
 *
 * @param {Range} range
 * @param {number} time
 */
export const offset = ({ from, to }, time) => percent(Math.min(Math.max(time, from), to) - from, to - from);

/**
 * The style that places a period in a track, cut to the range.
 *
 * @param {Range} range
 * @param {number} start
 * @param {number} end
 */
export function placed(range, start, end) {
  const length = Math.min(end, range.to) - Math.max(start, range.from);
  return { left: offset(range, start), width: percent(Math.max(0, length), range.to - range.from) };
}

/**
 * Round times within a range, in the browser's time zone.
 *
 * @param {Range} range
 * @returns {{time: number, label: string}[]}
 */
export function ticks({ from, to }) {
  const step = STEPS.find((length) => (to - from) / length <= MOST_TICKS) ?? Math.ceil((to - from) / MOST_TICKS / DAY) * DAY;
  const zone = new Date(to).getTimezoneOffset() * MINUTE;
  const all = [];
  for (let time = Math.ceil((from - zone) / step) * step + zone; time <= to; time += step) {
    all.push({ time, label: (time - zone) % DAY === 0 ? date(time) : clock(time) });
  }
  return all;
}

/**
 * Rows below an axis, with a line for now if the range reaches into the future.
 *
 * @param {Range} range
 * @param {number} now
 * @param {...Children} rows made by {@link trackRow}
 */
export function tracks(range, now, ...rows) {
  const length = range.to - range.from;
  const nowStyle = now <= range.to && { left: offset(range, now) };
  // A label that is this near to an edge or to "now" would be cut off or overlap.
  const labelled = ticks(range).filter(({ time }) =>
    time - range.from > 0.06 * length && range.to - time > 0.06 * length
    && (!nowStyle || time > now + 0.06 * length || time < now - 0.14 * length));
  return h("div", { class: "tracks" },
    h("div", { class: "track-row axis", "aria-hidden": "true" }, h("div", { class: "track" },
      labelled.map(({ time, label }) => h("span", { key: time, style: { left: offset(range, time) } }, label)),
      nowStyle && h("span", { key: "now", class: "now", style: nowStyle }, "now"))),
    h("div", { class: "track-row grid", "aria-hidden": "true" }, h("div", { class: "track" },
      ticks(range).map(({ time }) => h("span", { key: time, style: { left: offset(range, time) } })),
      nowStyle && h("span", { key: "now", class: "now", style: nowStyle }))),
    rows);
}

/**
 * @param {string} key
 * @param {Children} label what the row is about, in text
 * @param {Children} pieces elements with the class `run`, `wait` or one of the caller's, and a style from {@link placed}
 * @param {Children} [details] text below the track
 */
export function trackRow(key, label, pieces, details) {
  return h("div", { key, class: "track-row" },
    h("div", { class: "label" }, label),
    h("div", { class: "track" }, pieces),
    details && h("div", { class: "details" }, details));
}
