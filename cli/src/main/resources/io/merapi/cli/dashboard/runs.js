// A job's history as periods in milliseconds, and how each cause of an end is marked.

import { stateOf } from "./jobs.js";

/** @import {Cause, Job, Range} from "./types.js" */

/**
 * @typedef {object} TimedRun
 * @property {number} number counts from 1
 * @property {number} start
 * @property {number} end now, while it runs
 * @property {Cause | undefined} cause why it ended
 */

/** @typedef {{tone: string, symbol: string, label: string}} Mark `tone` is a class of theme.css */

/** @type {(Mark & {kinds: string[]})[]} */
const MARKED_KINDS = [
  { tone: "completed", symbol: "✓", label: "completed", kinds: ["Completed"] },
  { tone: "failed", symbol: "✕", label: "failed", kinds: ["Failed", "DeadlineExceeded"] },
  { tone: "warning", symbol: "▼", label: "preempted or evicted", kinds: ["Preempted", "Reclaimed", "Evicted", "NodeLost"] },
];
const OTHER_MARK = { tone: "suspended", symbol: "■", label: "suspended or stopped" };

/** @type {Mark[]} */
export const MARKS = [...MARKED_KINDS, OTHER_MARK];

/**
 * @param {Cause} cause
 * @returns {Mark}
 */
export const markOf = (cause) => MARKED_KINDS.find((mark) => mark.kinds.includes(cause.kind)) ?? OTHER_MARK;

/**
 * The runs that the job's history has kept, the oldest first.
 *
 * @param {Job} job
 * @param {number} now
 * @returns {TimedRun[]}
 */
export function runsOf(job, now) {
  return job.runs.map(({ number, start, end, cause }) => ({
    number,
    start: Date.parse(start),
    end: end ? Date.parse(end) : Math.max(now, Date.parse(start)),
    cause: cause ?? undefined,
  }));
}

/**
 * The time from the job's first start to the first run that is kept, if the history has dropped runs.
 *
 * @param {Job} job
 */
export function droppedRuns(job) {
  const [first] = job.runs;
  if (!first || first.number === 1) return undefined;
  // A PodGroup's `started` is the start of its last run, so its first start is not known.
  const since = job.started && job.started < first.start ? job.started : job.created;
  return { count: first.number - 1, start: Date.parse(since), end: Date.parse(first.start) };
}

/**
 * The job's own end, unless the end of its last run already tells it. A job may be cancelled while it waits.
 *
 * @param {Job} job
 */
export function separateEnd(job) {
  const last = job.runs.at(-1)?.cause;
  if (!job.cause || (last && markOf(last) === markOf(job.cause) && last.message === job.cause.message)) return undefined;
  return { time: Date.parse(job.ended), cause: job.cause };
}

/**
 * @param {{start: number, end: number}} period
 * @param {Range} range
 */
export const overlaps = (period, range) => period.end >= range.from && period.start <= range.to;

/**
 * The time of the job's latest start or end up to the end of the range, or undefined if it neither ran nor ended in it.
 * A job that is still suspended counts in every later range.
 *
 * @param {Job} job
 * @param {Range} range
 * @param {number} now
 */
export function lastChangeIn(job, range, now) {
  const ended = Date.parse(job.ended);
  if (overlaps({ start: ended, end: stateOf(job) === "Suspended" ? now : ended }, range)) return ended;
  const run = runsOf(job, now).findLast((each) => overlaps(each, range));
  if (run) return run.cause && run.end <= range.to ? run.end : run.start;
  const dropped = droppedRuns(job);
  return dropped && overlaps(dropped, range) ? dropped.start : undefined;
}
