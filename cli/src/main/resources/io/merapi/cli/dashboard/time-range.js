// The time range that the timeline shows.

import { h } from "./dom.js";
import { DAY, HOUR, MINUTE } from "./format.js";
import { link } from "./url-state.js";

/** @import {Job, Range, View} from "./types.js" */
/** @import {Params} from "./url-state.js" */

const LENGTHS = new Map([
  ["5m", 5 * MINUTE], ["15m", 15 * MINUTE], ["1h", HOUR], ["6h", 6 * HOUR], ["24h", DAY], ["7d", 7 * DAY], ["30d", 30 * DAY],
]);
const ALL = "all";

/** The parameters of the range that holds every job. */
export const WHOLE_RANGE = { range: ALL, until: "" };

/**
 * Unless the URL says otherwise, the range ends now and is an hour long, or shorter if that holds every job.
 *
 * @param {Params} params
 * @param {Job[]} jobs the oldest first
 * @param {number} now
 * @returns {Range}
 */
export function timeRange(params, jobs, now) {
  const oldest = jobs.length ? now - Date.parse(jobs[0].created) : HOUR;
  if (params.range === ALL) return { from: now - Math.max(oldest, MINUTE), to: now };
  const length = LENGTHS.get(params.range) ?? [...LENGTHS.values()].find((each) => each >= Math.min(oldest, HOUR)) ?? HOUR;
  const until = Date.parse(params.until);
  const to = until > 0 && until < now ? until : now;
  return { from: to - length, to };
}

/**
 * Links that change the range's length, and that move it by half of its length.
 *
 * @param {View} view
 */
export function rangePicker({ range, now, params }) {
  const length = range.to - range.from;
  const chosen = params.range === ALL ? ALL : [...LENGTHS].find(([, each]) => each === length)?.[0] ?? "";
  const isPast = range.to < now;
  /**
   * @param {string} text
   * @param {number} end
   * @param {boolean} enabled
   */
  const move = (text, end, enabled) => link(
    { range: chosen, until: enabled && end < now - length / 4 ? new Date(end).toISOString().replace(/\.\d+/, "") : "" },
    { "aria-disabled": !enabled && "true" },
    text);
  return h("nav", { class: "range-picker", "aria-label": "Time range" },
    h("div", { class: "choices" }, [...LENGTHS.keys(), ALL].map((name) =>
      link(name === ALL ? WHOLE_RANGE : { range: name }, { "aria-current": name === chosen && "true" }, name))),
    h("div", { class: "choices" },
      move("Earlier", range.to - length / 2, chosen !== ALL), move("Later", range.to + length / 2, isPast), move("Now", now, isPast)));
}
