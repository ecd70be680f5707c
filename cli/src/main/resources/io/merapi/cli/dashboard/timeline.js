// The jobs that ran or ended in the chosen time range, one in each row.

import { h } from "./dom.js";
import { jobNoun } from "./filters.js";
import { counted, duration, moment } from "./format.js";
import { hiddenJobs } from "./hidden.js";
import { jobTrack, trackLegend } from "./job-track.js";
import { jobId, jobQualifier, stateOf } from "./jobs.js";
import { paged } from "./paging.js";
import { rangeWithReservations, reservationRows } from "./reservations.js";
import { runCauses } from "./run-causes.js";
import { droppedRuns, lastChangeIn, runsOf } from "./runs.js";
import { WHOLE_RANGE, rangePicker } from "./time-range.js";
import { trackRow, tracks } from "./track.js";
import { link } from "./url-state.js";
import { asides, emptyNote, jobLink, panel, queueName, stateBadge } from "./widgets.js";

/** @import {Job, View} from "./types.js" */

const FIRST_ROWS = 60;

/** @param {View} view */
export function timelinePanel(view) {
  const { range, now } = view;
  const axis = rangeWithReservations(view);
  const jobs = jobsInRange(view);
  const { rows, pager } = paged("timeline", jobs, FIRST_ROWS);
  const period = range.to < now ? `from ${moment(range.from, now)} to ${moment(range.to, now)}` : `since ${moment(range.from, now)}`;
  const hint = jobs.length ? `${counted(jobs.length, "job")} ${period}` : period;
  return panel({ id: "timeline", title: "Timeline", hint, controls: rangePicker(view) },
    trackLegend(),
    tracks(axis, now, reservationRows(view, axis), rows.map((job) =>
      trackRow(jobId(job), label(view, job), jobTrack(job, axis, now), runCauses(job, range, now)))),
    !jobs.length && emptyNote(hiddenJobs(view) || `No ${jobNoun(view.params)} ran or ended in this time.`),
    pager,
    endedEarlier(view));
}

/**
 * The counts at the top include the jobs that ended before the range, so there must be a way to them.
 *
 * @param {View} view
 */
function endedEarlier({ jobs, range }) {
  const count = jobs.filter((job) => Date.parse(job.ended) < range.from && stateOf(job) !== "Suspended").length;
  return count > 0 && h("p", { key: "earlier", class: "pager soft" },
    `${counted(count, "job")} ended earlier.`, link(WHOLE_RANGE, {}, "Show all time"));
}

/**
 * The job with the latest start or end comes first, so that neither old jobs nor waiting ones hide what has just happened.
 *
 * @param {View} view
 */
function jobsInRange({ jobs, range, now }) {
  return jobs
    .flatMap((job) => {
      const time = lastChangeIn(job, range, now);
      return time === undefined ? [] : [{ job, time }];
    })
    .sort((a, b) => b.time - a.time)
    .map(({ job }) => job);
}

/**
 * @param {View} view
 * @param {Job} job
 */
function label({ state, now }, job) {
  return h("div", { class: "job-label" },
    h("span", {}, jobLink(job), asides(jobQualifier(state, job), state.jobDevices[jobId(job)])),
    queueName(job.queue),
    h("span", {}, stateBadge(job)),
    h("span", { class: "soft" }, runningTime(job, now)));
}

/**
 * The sum of the runs, without the waits between them.
 *
 * @param {Job} job
 * @param {number} now
 */
function runningTime(job, now) {
  const runs = runsOf(job, now);
  // A PodGroup may have run without a scheduler that records runs.
  if (!runs.length) return job.started ? "" : "never ran";
  return `ran ${droppedRuns(job) ? "over " : ""}${duration(runs.reduce((sum, run) => sum + run.end - run.start, 0))}`;
}
