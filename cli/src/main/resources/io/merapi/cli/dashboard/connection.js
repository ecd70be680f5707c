// Asks kubectl merapi dashboard for the cluster's state every two seconds.

/** @import {State} from "./types.js" */

let skew = 0;
let lost = false;

/** The API server's time, in milliseconds since the epoch. */
export const serverNow = () => Date.now() + skew;

export const isLost = () => lost;

/** @param {(state: State | undefined) => void} onPoll called after each request, with the latest state */
export async function follow(onPoll) {
  let state;
  let tag = "";
  for (;;) {
    try {
      const reply = await fetch("state", { headers: { "If-None-Match": tag } });
      if (reply.status !== 304) {
        state = await reply.json();
        tag = reply.headers.get("ETag") ?? "";
        skew = Date.parse(state.now) - Date.now();
      }
      lost = false;
    } catch {
      lost = true;
    }
    onPoll(state);
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}
