// Everything that the user has chosen is in the URL's query, so a reload, a bookmark and the Back button keep it.

import { h } from "./dom.js";
import { redraw } from "./redraw.js";

/** @typedef {Record<string, string>} Params a parameter that is absent or empty is not set */

/** @returns {Params} */
export const params = () => Object.fromEntries(new URLSearchParams(location.search));

/**
 * The page's address with some parameters changed. An empty value removes one.
 *
 * @param {Params} changes
 */
export function href(changes) {
  const query = String(new URLSearchParams(Object.entries({ ...params(), ...changes }).filter(([, value]) => value)));
  return location.pathname + (query && `?${query}`);
}

/**
 * @param {Params} changes
 * @param {{replace?: boolean}} options with `replace`, the Back button skips the present address
 */
export function navigate(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  redraw();
}

/**
 * A link that changes parameters without loading the page again. It can still be opened in a new tab.
 *
 * @param {Params} changes
 * @param {Record<string, any>} props
 * @param {...import("./dom.js").Children} children
 */
export function link(changes, props, ...children) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(changes);
  };
  return h("a", { ...props, href: href(changes), onclick }, children);
}

addEventListener("popstate", redraw);
