// The jobs that wait, each with its reason.

import { h } from "./dom.js";
import { duration } from "./format.js";
import { hiddenJobs } from "./hidden.js";
import { jobId, stateOf } from "./jobs.js";
import { paged } from "./paging.js";
import { emptyNote, jobLink, panel, queueName, table } from "./widgets.js";

const COLUMNS = [{ title: "Job", class: "name" }, { title: "Queue" }, { title: "User" }, { title: "For", class: "number" }, { title: "Reason", class: "prose" }];

/** @param {import("./types.js").View} view */
export function waitingPanel(view) {
  const { jobs, now } = view;
  const { rows, pager } = paged("waiting", jobs.filter((job) => stateOf(job) === "Waiting"), 15);
  return panel({ id: "waiting", title: "Waiting", hint: "the longest wait first" },
    rows.length
      ? table(COLUMNS, rows.map((job) => ({
        key: jobId(job),
        cells: [jobLink(job), queueName(job.queue), job.user, duration(now - Date.parse(job.created)),
          [h("strong", {}, job.reason), " ", h("span", { class: "message" }, job.message)]],
      })))
      : emptyNote(hiddenJobs(view, { onlyActive: true }) || "No job waits."),
    pager);
}
