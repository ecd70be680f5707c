// The jobs that ran in the chosen time range, one in each row.

import { h } from "./dom.js";
import { jobTrack } from "./job-track.js";
import { jobId } from "./jobs.js";
import { paged } from "./paging.js";
import { rangePicker } from "./time-range.js";
import { trackRow, tracks } from "./track.js";
import { jobLink, panel, stateBadge } from "./widgets.js";

/** @param {import("./types.js").View} view */
export function timelinePanel({ state, jobs, range, now, params }) {
  const { rows, pager } = paged("timeline", jobs.filter((job) => !job.ended || Date.parse(job.ended) >= range.from).reverse(), 20);
  return panel({ id: "timeline", title: "Timeline", controls: rangePicker(params) },
    tracks(range, now, rows.map((job) =>
      trackRow(jobId(job), [jobLink(job), " ", stateBadge(job), " ", h("span", { class: "soft" }, state.jobDevices[jobId(job)])],
        jobTrack(job, range, now)))),
    pager);
}
