// Asks kubectl merapi dashboard for the cluster's state every two seconds, and knows how old the last answer is. The
// browser's clock may be hours off, so it only measures how much time has passed.

import { MINUTE, SECOND } from "./format.js";

/** @import {State, Status} from "./types.js" */

const POLL_INTERVAL = 2 * SECOND;
const POLL_INTERVAL_IN_BACKGROUND = 10 * SECOND;
/** The status takes no computing, so a process that needs longer for it is paused. */
const STATUS_TIMEOUT = 10 * SECOND;
/** In a large cluster, a route that is given up too soon would never be answered. */
const DATA_TIMEOUT = 5 * MINUTE;
/** Older data is out of date even if no request has failed yet, as after the machine has slept. */
const MAX_AGE = 25 * SECOND;

/** @typedef {{now: number, currentAt: number, problem: string, elapsed: () => number}} TimedStatus */

/**
 * The status that came with the data on the page.
 *
 * @type {TimedStatus | undefined}
 */
let confirmed;
/**
 * The latest status, which is newer than the data while the next state is being computed.
 *
 * @type {TimedStatus | undefined}
 */
let heard;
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
  const isSilent = heard && heard.now + heard.elapsed() - heard.currentAt > MAX_AGE;
  const why = failure || heard?.problem || (isSilent ? "waiting for kubectl merapi dashboard" : "");
  return why ? { why, ...dataAge() } : null;
}

/** The time and age of the data if it is old although nothing has failed, because a state takes long to compute. */
export function delay() {
  const data = dataAge();
  return data && data.age > MAX_AGE && !outage() ? data : null;
}

function dataAge() {
  return confirmed && heard && { since: confirmed.currentAt, age: heard.now + heard.elapsed() - confirmed.currentAt };
}

/**
 * Fetches a route's answer. It throws an Error whose message is meant for the user.
 *
 * @param {string} path
 */
export const fetchJson = async (path) => JSON.parse((await request(path, DATA_TIMEOUT)).text);

/**
 * @param {string} path
 * @param {number | null} timeout
 * @param {string} tag the ETag of the last answer. If the answer is the same, the text is empty
 */
async function request(path, timeout, tag = "") {
  let reply;
  let text;
  try {
    const signal = timeout === null ? null : AbortSignal.timeout(timeout);
    reply = await fetch(path, { headers: tag ? { "If-None-Match": tag } : {}, signal });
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

/** @returns {Promise<TimedStatus>} */
async function fetchStatus() {
  const elapsed = stopwatch();
  /** @type {Status} */
  const { now, currentAt, problem } = JSON.parse((await request("status", STATUS_TIMEOUT)).text);
  return { now: Date.parse(now), currentAt: Date.parse(currentAt), problem, elapsed };
}

/**
 * Waits for the state however long it takes. The status is asked for meanwhile, which tells a busy command from a paused one.
 *
 * @param {string} tag
 * @param {(status: TimedStatus) => void} onStatus
 */
async function fetchState(tag, onStatus) {
  let pending = true;
  async function askForStatus() {
    // Without an answer the last status grows old, which is an outage.
    const status = pending && await fetchStatus().catch(() => undefined);
    if (!pending) return;
    if (status) onStatus(status);
    setTimeout(askForStatus, POLL_INTERVAL);
  }
  setTimeout(askForStatus, POLL_INTERVAL);
  try {
    return await request("state", null, tag);
  } finally {
    pending = false;
  }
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
      const status = await fetchStatus();
      let latest = status;
      heard ??= status;
      const reply = await fetchState(tag, (newer) => {
        latest = newer;
        // Only a new state ends an outage.
        if (!outage()) heard = newer;
      });
      const visibleBefore = JSON.stringify(state?.visible);
      if (reply.text) state = JSON.parse(reply.text);
      if ((outage() && !status.problem) || JSON.stringify(state?.visible) !== visibleBefore) accessChanges++;
      tag = reply.tag;
      confirmed = status;
      heard = latest;
      const stateTime = Math.min(state ? Date.parse(state.now) : status.now, status.now + status.elapsed());
      shownTime = Math.max(status.problem ? confirmed.currentAt : confirmed.now, stateTime);
      failure = "";
    } catch (error) {
      failure = /** @type {Error} */ (error).message;
    }
    timer = setTimeout(poll, document.hidden ? POLL_INTERVAL_IN_BACKGROUND : POLL_INTERVAL);
    onPoll(state);
  }

  // This notices an outage or a delay while a poll is still waiting for its answer.
  setInterval(() => !timer && !document.hidden && (outage() || delay()) && onPoll(state), SECOND);
  document.addEventListener("visibilitychange", () => timer && !document.hidden && poll());
  poll();
}
