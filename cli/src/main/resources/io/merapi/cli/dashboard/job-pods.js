// The pods of the job that is shown, a page at a time.

import { h } from "./dom.js";
import { duration } from "./format.js";
import { link } from "./url-state.js";
import { pageLinks } from "./view-parts.js";
import { emptyNote, panel, table } from "./widgets.js";

/** @typedef {{name: string, task: string, node: string, status: string, restarts: number, exitCode: number | null, created: string}} Pod PodSummary.java */

const COLUMNS = [{ title: "Pod" }, { title: "Status" }, { title: "Node" }, { title: "Exit code", class: "number" },
  { title: "Restarts", class: "number" }, { title: "Age", class: "number" }];

/** @type {Record<string, string>} */
const TONES = { Running: "running", Completed: "completed", Succeeded: "completed", Failed: "failed", Evicted: "failed", Terminating: "terminated" };

/** @param {Pod} pod */
const toneOf = (pod) => TONES[pod.status] ?? (pod.exitCode ? "failed" : "waiting");

/**
 * @param {import("./job-view.js").JobDetail} detail
 * @param {import("./types.js").View} view
 */
export function podsPanel({ job, pods, podCounts, podsHidden }, { params, now }) {
  const heading = { id: "pods", title: "Pods" };
  if (podsHidden) return panel(heading, emptyNote(`The pods of the namespace ${job?.namespace} are hidden from you.`));
  const chosen = params.pods ?? "";
  const total = Object.values(podCounts).reduce((sum, count) => sum + count, 0);
  if (!total) return panel(heading, emptyNote("It has no pods at present."));
  const counts = Object.entries({ "": total, ...(chosen && { [chosen]: 0 }), ...podCounts });
  return panel({
    ...heading,
    controls: h("nav", { class: "choices pod-statuses", "aria-label": "Pods by status" }, counts.map(([status, count]) =>
      link({ pods: status, podsPage: "" }, { key: status, "aria-current": status === chosen && "true" }, `${status || "All"} ${count}`))),
  },
  pageLinks("podsPage", pods, "pods"),
  pods.total
    ? table(COLUMNS, pods.items.map((pod) => ({
      key: pod.name,
      cells: [pod.name, h("span", { class: `badge ${toneOf(pod)}` }, pod.status), pod.node, pod.exitCode, pod.restarts,
        duration(now - Date.parse(pod.created))],
    })))
    : emptyNote("No pod has that status at present."));
}
