// Draws the page after each poll and each change of the URL.

import { assignQueueColours } from "./colours.js";
import { follow, serverNow } from "./connection.js";
import { h, render } from "./dom.js";
import { filterBar } from "./filter-bar.js";
import { filterJobs } from "./filters.js";
import { keepPlace } from "./focus.js";
import { gpusPanel } from "./gpus.js";
import { jobView } from "./job-view.js";
import { nodesPanel } from "./nodes.js";
import { notes } from "./notes.js";
import { queuesPanel } from "./queues.js";
import { onRedraw, redraw } from "./redraw.js";
import { summary } from "./summary.js";
import { timeRange } from "./time-range.js";
import { timelinePanel } from "./timeline.js";
import { params } from "./url-state.js";
import { usagePanel } from "./usage.js";
import { waitingPanel } from "./waiting.js";

/** @import {Markup} from "./dom.js" */
/** @import {State, View} from "./types.js" */

/**
 * The panels in their order. One that has nothing to show returns null.
 *
 * @type {((view: View) => Markup | null)[]}
 */
const OVERVIEW = [queuesPanel, waitingPanel, timelinePanel, nodesPanel, gpusPanel, usagePanel];

/** @type {State | undefined} */
let state;

/** @param {string} id */
const slot = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {View} view */
function content(view) {
  return jobView(view) ?? [filterBar(view), summary(view), OVERVIEW.map((panel) => panel(view))];
}

function draw() {
  render(slot("notes"), notes(state));
  if (!state) return;
  const now = serverNow();
  const chosen = params();
  const view = { state, now, params: chosen, range: timeRange(chosen, state.jobs, now), jobs: filterJobs(state, chosen) };
  document.title = chosen.job ? `${chosen.job} · Merapi` : "Merapi";
  render(slot("server"), state.server);
  keepPlace(chosen.job ?? "", () => render(slot("content"), content(view)));
  render(slot("panels"), [...document.querySelectorAll("#content > .panel")].map((panel) =>
    h("a", { key: panel.id, href: `#${panel.id}` }, panel.querySelector("h2")?.textContent)));
}

onRedraw(draw);
follow((latest) => {
  if (latest && latest !== state) assignQueueColours(latest.queues);
  state = latest;
  redraw();
});
