// The controls of the filters.

import { h } from "./dom.js";
import { FILTERS } from "./filters.js";
import { STATES } from "./jobs.js";
import { navigate } from "./url-state.js";

/** @import {View} from "./types.js" */

/** @param {Event} event */
const valueOf = (event) => /** @type {HTMLInputElement} */ (event.target).value;

/** @param {string[]} values */
const sorted = (values) => [...new Set(values)].filter(Boolean).sort();

/** @param {View} view */
export function filterBar({ state, params }) {
  /**
   * @param {string} name
   * @param {string} label
   * @param {string[]} values
   */
  const choice = (name, label, values) => {
    const chosen = params[name] ?? "";
    // The URL may name a value that no job has at present.
    const offered = chosen && !values.includes(chosen) ? [chosen, ...values] : values;
    return h("label", { class: chosen && "set" }, label,
      h("select", { name, value: chosen, onchange: (/** @type {Event} */ event) => navigate({ [name]: valueOf(event) }) },
        h("option", { value: "" }, "All"),
        offered.map((value) => h("option", { key: value, value }, value))));
  };
  return h("search", { id: "filters" },
    choice("namespace", "Namespace", sorted(state.jobs.map((job) => job.namespace))),
    choice("queue", "Queue", sorted([...state.queues.map((queue) => queue.name), ...state.jobs.map((job) => job.queue)])),
    choice("user", "User", sorted(state.jobs.map((job) => job.user))),
    choice("state", "State", STATES),
    h("label", { class: params.search ? "search set" : "search" }, "Search",
      h("input", {
        name: "search",
        type: "search",
        placeholder: "Name, reason or message",
        value: params.search ?? "",
        oninput: (/** @type {Event} */ event) => navigate({ search: valueOf(event) }, { replace: true }),
      })),
    h("button", { id: "clear-filters", type: "button", onclick: clearFilters }, "Clear"));
}

function clearFilters() {
  navigate(Object.fromEntries(FILTERS.map((name) => [name, ""])));
}
