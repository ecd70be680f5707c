// The causes of a job's ends in text, for the line below its track.

import { h } from "./dom.js";
import { counted, duration, moment } from "./format.js";
import { droppedRuns, markOf, overlaps, runsOf, separateEnd } from "./runs.js";

/** @import {TimedRun} from "./runs.js" */
/** @import {Cause, Job, Range} from "./types.js" */

/**
 * The latest cause in the range. With several runs, it opens to list them all. A job that simply runs or has completed
 * needs no explanation, and gets nothing.
 *
 * @param {Job} job
 * @param {Range} range
 * @param {number} now
 */
export function runCauses(job, range, now) {
  const runs = runsOf(job, now);
  const latest = latestCause(job, runs, range, now);
  const last = runs.at(-1);
  if (!last || last.number === 1) return latest;
  const dropped = droppedRuns(job);
  return h("details", {},
    h("summary", {}, counted(last.number, "run"), latest && h("span", { class: "latest" }, ". ", latest)),
    dropped && h("p", {}, `${counted(dropped.count, "earlier run")}, no longer recorded`),
    h("ol", {}, runs.map((run) => h("li", { key: run.number, value: run.number },
      run.cause ? endOfRun(run, run.cause, now) : `Running since ${moment(run.start, now)}`))));
}

/**
 * @param {Job} job
 * @param {TimedRun[]} runs
 * @param {Range} range
 * @param {number} now
 */
function latestCause(job, runs, range, now) {
  if (job.evicting && range.to >= now) return [h("strong", { class: "warning" }, job.reason), ": ", message(job.message)];
  /** @param {Cause | undefined} cause */
  const isNotable = (cause) => cause && (cause.kind !== "Completed" || job.podEvents.length > 0);
  const end = separateEnd(job);
  if (end && end.time <= range.to && isNotable(end.cause)) return explained(end.cause, `at ${moment(end.time, now)}`);
  const inRange = runs.filter((each) => overlaps(each, range));
  // A job that has long been suspended has no run in the range.
  const run = (inRange.length ? inRange : runs.filter((each) => each.end < range.from)).findLast((each) => isNotable(each.cause));
  return run?.cause && endOfRun(run, run.cause, now);
}

/**
 * @param {TimedRun} run
 * @param {Cause} cause
 * @param {number} now
 */
const endOfRun = (run, cause, now) => explained(cause, `at ${moment(run.end, now)} after ${duration(run.end - run.start)}`);

/**
 * @param {Cause} cause
 * @param {string} when
 */
function explained(cause, when) {
  return [h("strong", { class: markOf(cause).tone }, cause.kind), ` ${when}`, cause.message && [": ", message(cause.message)]];
}

/** @param {string} text */
const message = (text) => h("span", { class: "message" }, text);
