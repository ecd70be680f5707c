// What kubectl merapi why says of the job that is shown. It is costly, so it is asked once and then only on request.

import { fetchJson } from "./connection.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { jobId, stateOf } from "./jobs.js";
import { redraw } from "./redraw.js";
import { timeAhead } from "./reservations.js";
import { params } from "./url-state.js";
import { holderName } from "./view-parts.js";
import { emptyNote, panel, queueName, table } from "./widgets.js";

/** @import {Job, View} from "./types.js" */

/**
 * @typedef {{change: string, evicts: string[], commands: string[]}} Suggestion
 * @typedef {{reason: string, message: string, expectedStart: string, suggestions: Suggestion[], notes: string[]}} Explanation WaitExplanation.java
 * @typedef {{namespace: string, name: string, workload: string, queue: string, amount: string, until: string}} Holder
 * @typedef {{place: string, estimatedStart: string, holdersHeading: string, holders: Holder[], standing: string[]}} Wording ExplanationText.java
 * @typedef {{subject: string, busy: boolean, error: string, answer?: {askedAt: number, explanation: Explanation, text: Wording}}} Question
 */

const REPEAT_DELAY = 500;
const HOLDER_COLUMNS = [{ title: "Job" }, { title: "Queue" }, { title: "Holds" }, { title: "Until" }];

/** @type {Question | undefined} */
let question;
let copied = "";

/**
 * An answer is void once any of this has changed.
 *
 * @param {Job} job
 * @param {View} view
 */
const subjectOf = (job, { state }) => JSON.stringify([jobId(job), job.created, job.queue, job.minimum, stateOf(job), state.visible]);

/** The next view of a job asks anew. */
export function forgetWhy() {
  question = undefined;
}

/**
 * @param {Job} job
 * @param {View} view
 */
async function ask(job, view) {
  const shown = params().job;
  const subject = subjectOf(job, view);
  /** @type {Question} */
  const asked = { subject, busy: true, error: "", answer: question?.subject === subject ? question.answer : undefined };
  question = asked;
  const path = `why?${new URLSearchParams({ job: jobId(job), question: String(Math.random()) })}`;
  try {
    while (question === asked && params().job === shown) {
      const { explanation, text, ownerNotes } = await fetchJson(path);
      if (explanation) {
        asked.answer = { askedAt: view.now, explanation: { ...explanation, notes: [...ownerNotes, ...explanation.notes] }, text };
        break;
      }
      await new Promise((resolve) => setTimeout(resolve, REPEAT_DELAY));
    }
  } catch (error) {
    asked.error = /** @type {Error} */ (error).message;
  }
  asked.busy = false;
  redraw();
}

/**
 * @param {Job} job
 * @param {View} view
 */
export function whyPanel(job, view) {
  const { now } = view;
  const waits = stateOf(job) === "Waiting";
  if (question?.subject !== subjectOf(job, view)) {
    forgetWhy();
    if (waits) ask(job, view);
  }
  const { busy, error, answer } = question ?? {};
  const onclick = () => {
    if (!busy) ask(job, view);
    redraw();
  };
  const asOf = answer ? `as of ${moment(answer.askedAt, now)}` : "";
  return panel({
    id: "why",
    title: waits ? "Why it waits" : "Why",
    hint: h("span", { role: "status" }, busy ? "simulating the cluster, which can take some seconds" : asOf),
    controls: h("button", { id: "ask-why", type: "button", "aria-disabled": busy && "true", onclick }, question ? "Ask again" : "Ask"),
  },
  error && h("p", { key: "error", class: "notice warning" }, error),
  !question && emptyNote("It does not wait. Ask to see what kubectl merapi why says of it."),
  answer && explained(answer.explanation, answer.text, now));
}

/**
 * @param {Explanation} explanation
 * @param {Wording} text
 * @param {number} now
 */
function explained({ reason, message, expectedStart, suggestions, notes }, text, now) {
  return [
    h("p", { key: "reason", class: "prose" }, reason && [h("strong", {}, reason), " "], message || "Nothing has been reported on it yet."),
    h("dl", { class: "facts" },
      text.place && h("div", { key: "place" }, h("dt", {}, "Place in line"), h("dd", {}, text.place)),
      text.estimatedStart && h("div", { key: "start" }, h("dt", {}, "Estimated start"),
        h("dd", {}, expectedStart ? text.estimatedStart.replace(expectedStart, timeAhead(expectedStart, now)) : text.estimatedStart))),
    suggestions.length > 0 && h("div", { key: "suggestions" },
      h("h3", {}, "Any one of these would start it now"),
      h("ul", { class: "suggestions" }, suggestions.map(suggestion))),
    text.holders.length > 0 && h("div", { key: "holders" },
      h("h3", {}, text.holdersHeading),
      table(HOLDER_COLUMNS, text.holders.map((holder) => holderRow(holder, now)))),
    text.standing.length > 0 && h("div", { key: "standing" },
      h("h3", {}, "Standing by past use"),
      text.standing.map((sentence) => h("p", { class: "prose" }, sentence))),
    notes.map((note) => h("p", { key: note, class: "notice" }, note)),
  ];
}

/**
 * @param {Holder} holder
 * @param {number} now
 */
function holderRow({ namespace, name, workload, queue, amount, until }, now) {
  const job = name.startsWith("pod/") ? "" : `${namespace} ${name}`;
  return {
    key: `${namespace} ${name}`,
    cells: [holderName({ job, namespace, workload }), queue ? queueName(queue) : "-", amount, until ? timeAhead(until, now) : "-"],
  };
}

/** @param {Suggestion} suggestion */
function suggestion({ change, evicts, commands }) {
  const script = commands.join("\n");
  const onclick = async () => {
    copied = await navigator.clipboard.writeText(script).then(() => script, () => "");
    redraw();
  };
  return h("li", { key: change },
    h("p", {}, change, evicts.length > 0 && `, which evicts ${evicts.join(", ")}`),
    script && h("div", { class: "commands" },
      h("pre", {}, script),
      h("button", { type: "button", onclick }, copied === script ? "Copied" : "Copy")));
}
