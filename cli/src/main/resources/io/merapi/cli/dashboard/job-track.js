// One job's waits and runs, as the pieces of a track.

import { h } from "./dom.js";
import { counted, duration, moment } from "./format.js";
import { stateOf } from "./jobs.js";
import { MARKS, droppedRuns, markOf, overlaps, runsOf, separateEnd } from "./runs.js";
import { offset, placed } from "./track.js";

/** @import {TimedRun} from "./runs.js" */
/** @import {Cause, Job, Range} from "./types.js" */

/** After these causes, a job does not wait for its next run until someone resumes or retries it. */
const STOPS_THE_JOB = ["Suspended", "Cancelled", "Terminated", "DeadlineExceeded"];

/**
 * A thin line for each wait, a segment for each run, and a mark for each end.
 *
 * @param {Job} job
 * @param {Range} range
 * @param {number} now
 */
export function jobTrack(job, range, now) {
  const runs = runsOf(job, now);
  const dropped = droppedRuns(job);
  const end = separateEnd(job);
  return [
    pauses(job, runs, now).filter((pause) => pause.end > pause.start && overlaps(pause, range)).map((pause) =>
      h("span", {
        key: `pause ${pause.start}`,
        class: pause.stopped ? "wait stopped" : "wait",
        style: placed(range, pause.start, pause.end),
        title: `${pause.stopped ? "Stopped or waiting" : "Waited"} for ${duration(pause.end - pause.start)}`,
      })),
    dropped && overlaps(dropped, range) && h("span", {
      key: "dropped",
      class: "dropped",
      style: placed(range, dropped.start, dropped.end),
      title: `${counted(dropped.count, "earlier run")}, no longer recorded`,
    }),
    runs.filter((run) => overlaps(run, range)).map((run) => [
      h("span", {
        key: `run ${run.number}`,
        class: `run ${run.cause ? markOf(run.cause).tone : "running"}`,
        style: placed(range, run.start, run.end),
        title: `Run ${run.number}, from ${moment(run.start, now)}, for ${duration(run.end - run.start)}. ${describe(run.cause)}`,
      }),
      run.cause && mark(`end ${run.number}`, range, run.end, run.cause),
    ]),
    end && mark("end", range, end.time, end.cause),
  ];
}

/** @param {Cause | undefined} cause */
const describe = (cause) => (cause ? [cause.kind, cause.message].filter(Boolean).join(": ") : "");

/**
 * The periods before, between and after the runs. The history does not say when a suspended job was resumed, except
 * for the present wait.
 *
 * @param {Job} job
 * @param {TimedRun[]} runs
 * @param {number} now
 */
function pauses(job, runs, now) {
  const suspended = stateOf(job) === "Suspended";
  const waitingSince = job.waitingSince ? Date.parse(job.waitingSince) : undefined;
  const last = waitingSince ?? (job.ended && !suspended ? Date.parse(job.ended) : now);
  const firstStart = droppedRuns(job)?.start ?? runs[0]?.start ?? last;
  return [
    { start: Date.parse(job.created), end: firstStart, stopped: !runs.length && suspended },
    ...runs.map((run, index) =>
      ({ start: run.end, end: runs[index + 1]?.start ?? last, stopped: STOPS_THE_JOB.includes(run.cause?.kind ?? "") })),
    { start: waitingSince ?? now, end: now, stopped: false },
  ].flatMap((pause) => splitAtRetries(pause, job));
}

/**
 * From its end until a retry, a job did not wait. That end is an event if the job was not running, and else its run's.
 *
 * @param {{start: number, end: number, stopped: boolean}} pause
 * @param {Job} job
 */
function splitAtRetries(pause, job) {
  const pieces = [];
  let rest = pause;
  let ended = pause.start;
  for (const { at, cause } of job.podEvents) {
    const time = Date.parse(at);
    if (cause.pod || time < pause.start || time > pause.end) continue;
    if (cause.kind === "Retried") {
      pieces.push({ ...rest, end: ended }, { start: ended, end: time, stopped: true });
      rest = { start: time, end: pause.end, stopped: false };
    }
    ended = time;
  }
  return [...pieces, rest];
}

/**
 * @param {string} key
 * @param {Range} range
 * @param {number} time
 * @param {Cause} cause
 */
function mark(key, range, time, cause) {
  const { tone, symbol } = markOf(cause);
  return overlaps({ start: time, end: time }, range) && h("span",
    { key, class: `mark ${tone}`, style: { left: offset(range, time) }, role: "img", title: describe(cause) }, symbol);
}

/** What the colours and marks of a track mean. */
export function trackLegend() {
  return h("p", { class: "legend" },
    h("span", {}, h("i", { class: "wait" }), "waiting"),
    h("span", {}, h("i", { class: "run running" }), "running"),
    MARKS.map(({ tone, symbol, label }) =>
      h("span", { class: tone }, h("i", { class: "run" }), h("span", { class: "mark" }, symbol), ` ${label}`)));
}
