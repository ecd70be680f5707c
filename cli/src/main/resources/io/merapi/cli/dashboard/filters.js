// Which jobs and queues the URL's filters select.

import { jobName, stateOf } from "./jobs.js";

/** @import {Job, Queue, State} from "./types.js" */
/** @import {Params} from "./url-state.js" */

/** The URL's parameters that narrow down the jobs. */
export const FILTERS = ["namespace", "queue", "user", "state", "search"];

/**
 * For a sentence such as "No job waits", which would be false of the cluster while a filter is set.
 *
 * @param {Params} params
 */
export const jobNoun = (params) => (FILTERS.some((name) => params[name]) ? "matching job" : "job");

/**
 * The names of a queue and of the queues below it.
 *
 * @param {Queue[]} queues parents before their children
 * @param {string} top
 */
export function subtree(queues, top) {
  const names = new Set([top]);
  for (const queue of queues) {
    if (names.has(queue.parent)) names.add(queue.name);
  }
  return names;
}

/**
 * The namespace, queue, user and state must be equal. Each word of the search may be any part of the name, the owner,
 * the reason, the message or a cause.
 *
 * @param {State} state
 * @param {Params} params
 * @returns {Job[]}
 */
export function filterJobs(state, params) {
  const queues = params.queue ? subtree(state.queues, params.queue) : null;
  const words = params.search?.toLowerCase().match(/\S+/g) ?? [];
  return state.jobs.filter((job) =>
    (!params.namespace || job.namespace === params.namespace)
    && (!queues || queues.has(job.queue))
    && (!params.user || job.user === params.user)
    && (!params.state || stateOf(job) === params.state)
    && words.every((word) => searchText(job).includes(word)));
}

/** @param {Job} job */
function searchText(job) {
  const causes = job.runs.flatMap(({ cause }) => (cause ? [cause.kind, cause.message] : []));
  return [`${job.namespace}/${jobName(job)}`, job.owner, job.reason, job.message, ...causes].join(" ").toLowerCase();
}
