// The number of jobs in each state. Each number is a link that filters by its state.

import { h } from "./dom.js";
import { filterJobs } from "./filters.js";
import { hiddenJobs, visibleCount } from "./hidden.js";
import { STATES, stateOf } from "./jobs.js";
import { link } from "./url-state.js";

const ALWAYS_SHOWN = ["Running", "Waiting"];

/** @param {import("./types.js").View} view */
export function summary(view) {
  const { state, params } = view;
  const hidden = hiddenJobs(view);
  const byState = Map.groupBy(filterJobs(state, { ...params, state: "" }), stateOf);
  const shown = STATES.filter((name) => byState.has(name) || ALWAYS_SHOWN.includes(name) || name === params.state);
  return h("nav", { id: "summary", "aria-label": "Jobs by state" }, shown.map((name) => {
    const chosen = name === params.state;
    return link({ state: chosen ? "" : name }, { key: name, class: name.toLowerCase(), "aria-current": chosen && "true" },
      h("strong", {}, visibleCount(view, name, byState.get(name)?.length ?? 0)), ` ${name.toLowerCase()}`);
  }), hidden && h("span", { key: "hidden", class: "soft" }, hidden));
}
