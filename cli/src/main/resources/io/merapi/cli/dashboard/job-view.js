// The view of one job, which takes the place of the overview while the URL has the parameter `job`.

import { h } from "./dom.js";
import { duration, moment } from "./format.js";
import { historyPanel } from "./job-history.js";
import { podsPanel } from "./job-pods.js";
import { forgetWhy, whyPanel } from "./job-why.js";
import { jobId, stateOf } from "./jobs.js";
import { remote } from "./remote.js";
import { describeGangReservation } from "./reservations.js";
import { link } from "./url-state.js";
import { fetchNote } from "./view-parts.js";
import { emptyNote, panel, queueName, stateBadge } from "./widgets.js";

/** @import {Children} from "./dom.js" */
/** @import {Job, View} from "./types.js" */

/**
 * @typedef {object} JobDetail JobDetail.java
 * @property {Job | null} job
 * @property {boolean} hidden
 * @property {boolean} podsHidden
 * @property {Record<string, number>} podCounts
 * @property {import("./view-parts.js").Paged<import("./job-pods.js").Pod>} pods
 */

const MOST_OTHER_PARTS = 5;

/** @type {ReturnType<typeof remote<JobDetail>>} */
const route = remote("job");

/**
 * The job as it was last seen, which stays on the page if it is deleted.
 *
 * @type {{id: string, job?: Job, at: number}}
 */
let lastSeen = { id: "", at: 0 };

/**
 * Null if the URL names no job.
 *
 * @param {View} view
 */
export function jobView(view) {
  const { job: id = "", pods, podsPage } = view.params;
  if (id !== lastSeen.id) {
    lastSeen = { id, at: 0 };
    forgetWhy();
  }
  if (!id) return null;
  const fetched = route({ job: id, pods, podsPage });
  const detail = fetched.query.job === id ? fetched.data : undefined;
  const note = fetchNote({ ...fetched, data: detail });
  if (detail?.job) lastSeen = { id, job: detail.job, at: view.now };
  else if (detail?.hidden) lastSeen = { id, at: 0 };
  const { job } = lastSeen;
  return [
    h("p", { key: "back" }, link({ job: "", pods: "", podsPage: "" }, { id: "back" }, "\u2190 Overview")),
    !detail || !job
      ? panel({ id: "job", title: "Job", hint: id }, note, detail && emptyNote(detail.hidden
        ? "Such jobs are hidden from you in this namespace."
        : "There is no such job. It may have been deleted."))
      : panels(view, detail, job, note),
  ];
}

/**
 * @param {View} view
 * @param {JobDetail} detail
 * @param {Job} job
 * @param {Children} note
 */
function panels(view, detail, job, note) {
  const deleted = !detail.job;
  return [
    panel({ id: "job", title: "Job" },
      note,
      h("p", { key: "title", class: "job-title" }, h("span", { class: "soft" }, `${job.namespace}/`), job.workload, " ",
        deleted ? h("span", { class: "badge" }, "Deleted") : stateBadge(job)),
      deleted && h("p", { key: "deleted", class: "notice warning", role: "status" },
        `This job has been deleted. It is shown as it was at ${moment(lastSeen.at, view.now)}, when its state was ${stateOf(job)}.`),
      h("p", { key: "message", class: "prose" }, job.reason && [h("strong", {}, job.reason), " "], h("span", { class: "message" }, job.message)),
      facts(view, job)),
    !deleted && stateOf(job) === "Waiting" && whyPanel(job, view),
    historyPanel(job, deleted ? lastSeen.at : view.now),
    !deleted && [podsPanel(detail, view), stateOf(job) !== "Waiting" && whyPanel(job, view)],
  ];
}

/**
 * @param {View} view
 * @param {Job} job
 */
function facts({ state, now }, job) {
  const reservation = state.reservations.gangs.find((gang) => gang.job === jobId(job));
  const others = state.jobs.filter((other) =>
    other.workload === job.workload && other.namespace === job.namespace && other.name !== job.name && job.kind !== "vcjob");
  /** @type {[string, Children][]} */
  const all = [
    ["Queue", queueName(job.queue)],
    ["User", job.user],
    ["Submitted", moment(Date.parse(job.created), now)],
    ["Waiting", job.waitingSince && `for ${duration(lastSeen.at - Date.parse(job.waitingSince))}`],
    ["Pods", `${job.running} running, minimum ${job.minimum}`],
    ["Devices", state.jobDevices[jobId(job)]],
    ["Owner", job.owner],
    ["Part", job.part],
    ["PodGroup", job.kind !== "vcjob" && job.name],
    ["Other parts", others.length > 0 && [
      others.slice(-MOST_OTHER_PARTS).map((other) => h("div", { key: other.name },
        link({ job: jobId(other), pods: "", podsPage: "" }, {}, other.part || other.name), " ", stateBadge(other))),
      others.length > MOST_OTHER_PARTS && `and ${others.length - MOST_OTHER_PARTS} older`,
    ]],
    ["Reservation", reservation && describeGangReservation(reservation, job, now)],
  ];
  return h("dl", { class: "facts" }, all.map(([name, value]) => value && h("div", { key: name }, h("dt", {}, name), h("dd", {}, value))));
}
