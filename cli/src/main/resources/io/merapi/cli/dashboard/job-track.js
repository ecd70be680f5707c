// One job's waits and runs, as the pieces of a track.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { placed } from "./track.js";

/**
 * @param {import("./types.js").Job} job
 * @param {import("./types.js").Range} range
 * @param {number} now
 */
export function jobTrack(job, range, now) {
  const end = job.ended ? Date.parse(job.ended) : now;
  const start = job.started ? Date.parse(job.started) : end;
  return [
    h("span", { class: "wait", style: placed(range, Date.parse(job.created), start) }),
    job.started && h("span", { class: "run", style: { ...placed(range, start, end), background: queueColour(job.queue) } }),
  ];
}
