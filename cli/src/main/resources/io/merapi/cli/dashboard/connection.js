// Asks kubectl merapi dashboard for the cluster's state every two seconds, and knows how old the last answer is. The
// browser's clock may be hours off, so it only measures how much time has passed.

import { MINUTE, SECOND } from "./format.js";

/** @import {State, Status} from "./types.js" */

const POLL_INTERVAL = 2 * SECOND;
const POLL_INTERVAL_IN_BACKGROUND = 10 * SECOND;
/** The status takes no computing, so a process that needs longer for it is paused. */
const STATUS_TIMEOUT = 5 * SECOND;
/** In a large cluster, a route that is given up too soon would never be answered. */
const DATA_TIMEOUT = 5 * MINUTE;
/** Older data is out of date even if no request has failed yet, as after the machine has slept. */
const MAX_AGE = 25 * SECOND;

/**
 * The status that came with the data on the page.
 *
 * @type {{now: number, currentAt: number, problem: string, elapsed: () => number} | undefined}
 */
let confirmed;
let shownTime = 0;
let failure = "";
let accessChanges = 0;

/** A number that grows when the user's rights change or an outage ends. What was fetched before is then out of date. */
export const accessGeneration = () => accessChanges;

/** The API server's time that the page shows, in milliseconds since the epoch. It stands still during an outage. */
export const serverNow = () => shownTime;

/**
 * Why the page is out of date, since when by the API server's clock, and for how long. Null if it is current.
 *
 * @returns {{why: string, since?: number, age?: number} | null}
 */
export function outage() {
  if (!confirmed) return failure ? { why: failure } : null;
  const age = confirmed.now - confirmed.currentAt + confirmed.elapsed();
  const why = failure || confirmed.problem || (age > MAX_AGE ? "waiting for kubectl merapi dashboard" : "");
  return why ? { why, since: confirmed.currentAt, age } : null;
}

/**
 * Fetches a route's answer. It throws an Error whose message is meant for the user.
 *
 * @param {string} path
 */
export const fetchJson = async (path) => JSON.parse((await request(path, DATA_TIMEOUT)).text);

/**
 * @param {string} path
 * @param {number} timeout
 * @param {string} tag the ETag of the last answer. If the answer is the same, the text is empty
 */
async function request(path, timeout, tag = "") {
  let reply;
  let text;
  try {
    reply = await fetch(path, { headers: tag ? { "If-None-Match": tag } : {}, signal: AbortSignal.timeout(timeout) });
    text = await reply.text();
  } catch (cause) {
    throw new Error("kubectl merapi dashboard does not answer", { cause });
  }
  if (!reply.ok && reply.status !== 304) throw new Error(text || `kubectl merapi dashboard answered ${reply.status}`);
  return { text, tag: reply.headers.get("ETag") ?? "" };
}

/** The monotonic clock stands still while the machine sleeps, and the other one may be set back, so both are read. */
function stopwatch() {
  const [monotonic, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - monotonic, Date.now() - wall);
}

/** @param {(state: State | undefined) => void} onPoll called with the latest state, after each poll and in an outage */
export function follow(onPoll) {
  /** @type {State | undefined} */
  let state;
  let tag = "";
  let timer = 0;

  async function poll() {
    clearTimeout(timer);
    timer = 0;
    try {
      // The status is asked for first, so the state is at least as new as the status says.
      const elapsed = stopwatch();
      /** @type {Status} */
      const status = JSON.parse((await request("status", STATUS_TIMEOUT)).text);
      const reply = await request("state", DATA_TIMEOUT, tag);
      const visibleBefore = JSON.stringify(state?.visible);
      if (reply.text) state = JSON.parse(reply.text);
      if ((outage() && !status.problem) || JSON.stringify(state?.visible) !== visibleBefore) accessChanges++;
      tag = reply.tag;
      confirmed = { now: Date.parse(status.now), currentAt: Date.parse(status.currentAt), problem: status.problem, elapsed };
      const stateTime = Math.min(Date.parse(state?.now ?? status.now), confirmed.now + elapsed());
      shownTime = Math.max(status.problem ? confirmed.currentAt : confirmed.now, stateTime);
      failure = "";
    } catch (error) {
      failure = /** @type {Error} */ (error).message;
    }
    timer = setTimeout(poll, document.hidden ? POLL_INTERVAL_IN_BACKGROUND : POLL_INTERVAL);
    onPoll(state);
  }

  // This notices an outage while a poll is still waiting for its answer.
  setInterval(() => !timer && !document.hidden && outage() && onPoll(state), SECOND);
  document.addEventListener("visibilitychange", () => timer && !document.hidden && poll());
  poll();
}
