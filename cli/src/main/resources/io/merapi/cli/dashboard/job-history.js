// The runs of the job that is shown, and the failures, evictions and other events that did not end a run.

import { h } from "./dom.js";
import { MINUTE, counted, duration, moment } from "./format.js";
import { jobTrack, trackLegend } from "./job-track.js";
import { droppedRuns, markOf, runsOf, separateEnd } from "./runs.js";
import { trackRow, tracks } from "./track.js";
import { holderName } from "./view-parts.js";
import { emptyNote, panel, table } from "./widgets.js";

/** @import {Cause, Job} from "./types.js" */

const RUN_COLUMNS = [{ title: "Run" }, { title: "Start" }, { title: "End" }, { title: "Ran", class: "number" }, { title: "Cause", class: "prose" }];
const EVENT_COLUMNS = [{ title: "Time" }, { title: "Cause", class: "prose" }];

/**
 * The track covers the job's whole life, whatever the timeline's range.
 *
 * @param {Job} job
 * @param {number} now
 */
export function historyPanel(job, now) {
  const from = Date.parse(job.created);
  const last = job.ended && job.phase !== "Aborted" ? Date.parse(job.ended) : now;
  const range = { from, to: Math.max(last, Math.min(now, from + MINUTE), from + 1) };
  const dropped = droppedRuns(job);
  const end = separateEnd(job);
  const rows = [
    ...(end ? [{ key: "end", cells: ["The job", "", moment(end.time, now), "", causeCell(job, end.cause)] }] : []),
    ...runsOf(job, now).reverse().map((run) => ({
      key: String(run.number),
      cells: [`Run ${run.number}`, moment(run.start, now), run.cause && moment(run.end, now), duration(run.end - run.start),
        run.cause ? causeCell(job, run.cause) : h("span", { class: "badge running" }, "Running")],
    })),
  ];
  return panel({ id: "history", title: "History", hint: "the latest run first" },
    trackLegend(),
    tracks(range, now, trackRow("job", "", jobTrack(job, range, now))),
    !job.runs.length && emptyNote("It has not run."),
    rows.length > 0 && table(RUN_COLUMNS, rows),
    dropped && h("p", { key: "dropped", class: "empty" }, `Not recorded any more: ${counted(dropped.count, "earlier run")}.`),
    job.podEvents.length > 0 && h("div", { id: "pod-events" },
      h("h3", {}, "Other events"),
      table(EVENT_COLUMNS, job.podEvents.toReversed().map(({ at, cause }) =>
        ({ key: `${at} ${cause.pod}`, cells: [moment(Date.parse(at), now), causeCell(job, cause)] })))));
}

/**
 * @param {Job} job
 * @param {Cause} cause
 */
function causeCell(job, cause) {
  const [, workload, namespace = job.namespace] = /^(\S+\/\S+)(?: in (\S+))?$/.exec(cause.preemptor) ?? [];
  return [
    h("span", { class: `badge ${markOf(cause).tone}` }, cause.kind), " ", h("span", { class: "message" }, cause.message),
    workload && h("p", { class: "soft" }, "See ", holderName({ job: `${namespace} ${workload}`, namespace, workload })),
  ];
}
