// A job's names and state, as every panel shows them.

/** @import {Job, State} from "./types.js" */

/** The states that the filter offers. */
export const STATES = ["Running", "Waiting", "Suspended", "Completed", "Failed", "Terminated"];

/** @type {Record<string, string>} */
const STATE_OF_PHASE = {
  Aborting: "Suspended",
  Aborted: "Suspended",
  Completing: "Completed",
  Completed: "Completed",
  Failed: "Failed",
  Terminating: "Terminated",
  Terminated: "Terminated",
  Restarting: "Waiting",
};

/**
 * One of {@link STATES}. Jobs of all kinds share these words, though their phases differ.
 *
 * @param {Job} job
 */
export const stateOf = (job) => (job.waiting ? "Waiting" : (STATE_OF_PHASE[job.phase] ?? "Running"));

/**
 * As JobSummary.id(). It is also the value of the URL's parameter `job`.
 *
 * @param {Job} job
 */
export const jobId = (job) => `${job.namespace} ${job.kind}/${job.name}`;

/**
 * The name that `kubectl merapi why` takes.
 *
 * @param {Job} job
 */
export const jobName = (job) => job.workload.replace(/^vcjob\//, "");

/** @type {WeakMap<State, Map<string, Job[]>>} */
const jobsByWorkload = new WeakMap();

/** @param {Job} job */
const workloadId = (job) => `${job.namespace} ${job.workload}`;

/**
 * What to show beside a job's name: the owner of a vcjob, or what tells apart two rows of the same name. It may be empty.
 *
 * @param {State} state
 * @param {Job} job
 */
export function jobQualifier(state, job) {
  if (job.owner) return `of ${job.owner}`;
  const byWorkload = jobsByWorkload.get(state) ?? Map.groupBy(state.jobs, workloadId);
  jobsByWorkload.set(state, byWorkload);
  return byWorkload.get(workloadId(job))?.length === 1 ? "" : job.part;
}
