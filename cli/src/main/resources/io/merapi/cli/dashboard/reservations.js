// The timeline's rows for NodeReservations, and for the scheduler's reservations for starving gangs.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { subtree } from "./filters.js";
import { duration, moment } from "./format.js";
import { jobId } from "./jobs.js";
import { paged } from "./paging.js";
import { offset, placed, trackRow } from "./track.js";
import { jobLink, queueName } from "./widgets.js";

/** @import {Job, Range, View} from "./types.js" */

/**
 * @typedef {{name: string, phase: string, start: string, end: string, queues: string[], nodes: string, problems: string[]}} OfNodes
 * @typedef {{job: string, since: string, suspended: boolean}} OfGang
 * @typedef {{nodes: OfNodes[], gangs: OfGang[]}} Reservations Reservations.java
 */

/** How far the axis may reach into the future, as a part of the chosen range. */
const MOST_FUTURE = 0.5;
const ROWS_AT_FIRST = 6;

/**
 * A maintenance window concerns every queue. Another NodeReservation passes the filter if it is for the chosen queue, or
 * for one above or below it. One that is yet to come is shown however far off it is, unless the range is in the past.
 *
 * @param {View} view
 */
function ofNodes({ state, params, range, now }) {
  const below = params.queue ? subtree(state.queues, params.queue) : null;
  return state.reservations.nodes
    .filter(({ queues }) => !below || !queues.length
      || queues.some((queue) => below.has(queue) || subtree(state.queues, queue).has(params.queue)))
    .filter(({ start, end }) => !(Date.parse(end) < range.from) && (range.to >= now || Date.parse(start) <= range.to));
}

/** @param {View} view */
function ofGangs({ state, jobs, range, now }) {
  const byJob = new Map(state.reservations.gangs.map((gang) => [gang.job, gang]));
  if (!byJob.size) return [];
  return jobs.flatMap((job) => {
    const gang = byJob.get(jobId(job));
    return gang && (range.to >= now || Date.parse(gang.since) <= range.to) ? [{ ...gang, job }] : [];
  });
}

/**
 * The chosen range, extended into the future if a reservation would then be seen there. The extension is fixed, so that
 * the axis does not change as reservations come nearer.
 *
 * @param {View} view
 * @returns {Range}
 */
export function rangeWithReservations(view) {
  const { range, now } = view;
  const to = now + MOST_FUTURE * (now - range.from);
  const ahead = ofNodes(view).some(({ start, end }) => Date.parse(start) < to && Date.parse(end) > now) || ofGangs(view).length > 0;
  return ahead && range.to >= now ? { from: range.from, to } : range;
}

/**
 * @param {View} view
 * @param {Range} range
 */
export function reservationRows(view, range) {
  const { rows, pager } = paged("reservations", [
    ...ofGangs(view).map((gang) => gangRow(gang, range, view.now)),
    ...ofNodes(view).map((reservation) => nodesRow(reservation, range, view.now)),
  ], ROWS_AT_FIRST);
  const hidden = !view.state.visible.reservations && h("p", { class: "empty" }, "NodeReservations are hidden from you.");
  return (rows.length > 0 || hidden) && h("div", { id: "reservations" }, rows, pager, hidden);
}

/**
 * A time, and how far off it is if it is yet to come.
 *
 * @param {string} text
 * @param {number} now
 */
export function timeAhead(text, now) {
  const time = Date.parse(text);
  return moment(time, now) + (time > now ? ` (in ${duration(time - now)})` : "");
}

/**
 * @param {Omit<OfGang, "job">} gang
 * @param {Job} job
 * @param {number} now
 */
export function describeGangReservation(gang, job, now) {
  if (gang.suspended) return "suspended: it holds nothing until the long-running pods in its way have ended";
  return `since ${moment(Date.parse(gang.since), now)}; ${job.expectedStart ? `expected to start at ${timeAhead(job.expectedStart, now)}` : "its start is not known"}`;
}

/**
 * A hatched period. An arrow at the edge says that it goes on, or lies, beyond the range.
 *
 * @param {Range} range
 * @param {number} start
 * @param {number} end
 * @param {string} colour
 */
function period(range, start, end, colour) {
  return [
    start < range.to && h("span", { key: "period", class: "reserved", style: { ...placed(range, start, end), "--colour": colour } }),
    end > range.to && h("span", { key: "beyond", class: "beyond", "aria-hidden": "true" }),
  ];
}

/**
 * @param {Omit<OfGang, "job"> & {job: Job}} gang
 * @param {Range} range
 * @param {number} now
 */
function gangRow({ job, ...gang }, range, now) {
  const start = Date.parse(job.expectedStart);
  return trackRow(`reservation ${jobId(job)}`,
    [h("span", { class: "badge warning" }, "Reservation"), " for ", jobLink(job), " ", queueName(job.queue)],
    !gang.suspended && [
      period(range, Date.parse(gang.since), start > now ? start : now, queueColour(job.queue)),
      start > now && start <= range.to && h("span", { key: "start", class: "expected-start", style: { left: offset(range, start) } }),
    ],
    describeGangReservation(gang, job, now));
}

/**
 * @param {OfNodes} reservation
 * @param {Range} range
 * @param {number} now
 */
function nodesRow({ name, phase, start, end, queues, nodes, problems }, range, now) {
  return trackRow(`nodereservation ${name}`,
    [
      h("span", { class: start ? "badge" : "badge failed" }, "NodeReservation"), " ", h("strong", {}, name), " ",
      h("span", { class: "soft" }, phase),
      start && [", for ", queues.length ? queues.map((queue, index) => [index > 0 && ", ", queueName(queue)]) : "maintenance"],
    ],
    start && period(range, Date.parse(start), Date.parse(end), queueColour(queues[0] ?? "")),
    [start && `${timeAhead(start, now)} to ${moment(Date.parse(end), now)}`, nodes && `on ${nodes}`, ...problems].filter(Boolean).join("; "));
}
