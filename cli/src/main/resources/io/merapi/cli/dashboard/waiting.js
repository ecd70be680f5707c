// The jobs that wait, each with its reason.

import { h } from "./dom.js";
import { jobNoun } from "./filters.js";
import { counted, duration, moment } from "./format.js";
import { hiddenJobs } from "./hidden.js";
import { jobId, jobQualifier, stateOf } from "./jobs.js";
import { paged } from "./paging.js";
import { asides, emptyNote, jobLink, panel, queueName, table } from "./widgets.js";

/** @import {Job, View} from "./types.js" */

const FIRST_ROWS = 10;
const COLUMNS = [
  { title: "Job" },
  { title: "Queue" },
  { title: "User" },
  { title: "For", class: "number" },
  { title: "Reason", class: "prose" },
];

/** @param {View} view */
export function waitingPanel(view) {
  const { jobs, now, params } = view;
  if (params.state && params.state !== "Waiting") return null;
  const waiting = jobs
    .filter((job) => stateOf(job) === "Waiting")
    .map((job) => ({ job, since: waitingSince(job) }))
    .sort((a, b) => a.since - b.since);
  const { rows, pager } = paged("waiting", waiting, FIRST_ROWS);
  return panel({ id: "waiting", title: "Waiting", hint: waiting.length > 1 && `${counted(waiting.length, "job")}, the longest wait first` },
    rows.length
      ? table(COLUMNS, rows.map(({ job, since }) => ({
        key: jobId(job),
        cells: [
          [jobLink(job), asides(jobQualifier(view.state, job))],
          queueName(job.queue),
          job.user,
          duration(now - since),
          reason(job, now),
        ],
      })))
      : emptyNote(hiddenJobs(view, { onlyActive: true }) || `No ${jobNoun(params)} waits.`),
    pager);
}

/**
 * A job that is restarting has no `waitingSince` until its old pods are gone.
 *
 * @param {Job} job
 */
const waitingSince = (job) => Date.parse(job.waitingSince || job.runs.at(-1)?.end || job.created);

/**
 * @param {Job} job
 * @param {number} now
 */
function reason(job, now) {
  return [
    h("strong", {}, job.reason),
    " ",
    h("span", { class: "message" }, job.message),
    job.expectedStart && h("div", { class: "soft" }, `Expected to start at ${moment(Date.parse(job.expectedStart), now)}`),
  ];
}
