// The time range that the timeline and the usage chart show.

import { h } from "./dom.js";
import { DAY, HOUR, MINUTE } from "./format.js";
import { link } from "./url-state.js";

/** @import {Params} from "./url-state.js" */

const LENGTHS = new Map([
  ["5m", 5 * MINUTE], ["15m", 15 * MINUTE], ["1h", HOUR], ["6h", 6 * HOUR], ["24h", DAY], ["7d", 7 * DAY], ["30d", 30 * DAY],
]);
const DEFAULT = "1h";

/**
 * The chosen range, as in 1h.
 *
 * @param {Params} params
 */
export const rangeName = (params) => (LENGTHS.has(params.range) ? params.range : DEFAULT);

/**
 * @param {Params} params
 * @param {number} now
 * @returns {import("./types.js").Range}
 */
export const timeRange = (params, now) => ({ from: now - Number(LENGTHS.get(rangeName(params))), to: now });

/** @param {Params} params */
export function rangePicker(params) {
  return h("nav", { class: "choices", "aria-label": "Time range" }, [...LENGTHS.keys()].map((name) =>
    link({ range: name }, { "aria-current": name === rangeName(params) && "true" }, name)));
}
