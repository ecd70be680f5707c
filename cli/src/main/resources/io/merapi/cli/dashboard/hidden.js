// What the user's rights hide of the jobs that the filters ask for. A panel says so where it would otherwise say "none".

/** @import {Scope, View} from "./types.js" */

/**
 * How many of a kind's objects in the chosen namespace, or else in the cluster, the user may list.
 *
 * @param {View} view
 * @param {Scope} scope
 * @returns {"all" | "some" | "none"}
 */
function reach({ state, params }, scope) {
  if (scope !== "namespace") return scope;
  if (!params.namespace) return "some";
  return params.namespace === state.visible.namespace ? "all" : "none";
}

/**
 * A sentence on the jobs that are hidden, or empty if none is. A job that runs or waits has a PodGroup, but a vcjob that
 * has ended or is suspended may have none.
 *
 * @param {View} view
 * @param {{onlyActive?: boolean}} which
 */
export function hiddenJobs(view, { onlyActive = false } = {}) {
  const { podGroups, vcjobs, namespace } = view.state.visible;
  const [groups, jobs] = [reach(view, podGroups), reach(view, vcjobs)];
  const outside = `outside the namespace ${namespace}`;
  if (groups === "all") {
    return jobs === "all" || onlyActive ? "" : `Ended and suspended vcjobs ${jobs === "some" ? `${outside} ` : ""}are hidden from you.`;
  }
  if (groups === "some") return `${jobs === "all" ? "Jobs other than vcjobs" : "Jobs"} ${outside} are hidden from you.`;
  if (jobs === "all") return "Jobs other than vcjobs are hidden from you.";
  if (jobs === "some") return `Jobs ${outside}, and those that are not vcjobs, are hidden from you.`;
  return `Jobs ${view.params.namespace ? `in the namespace ${view.params.namespace} ` : ""}are hidden from you.`;
}

/**
 * A number of jobs in one state, which is never a bare 0 if more of them may be hidden.
 *
 * @param {View} view
 * @param {string} state one of the STATES of jobs.js
 * @param {number} count
 */
export function visibleCount(view, state, count) {
  if (!hiddenJobs(view, { onlyActive: state === "Running" || state === "Waiting" })) return String(count);
  return count ? `${count}+` : "?";
}
