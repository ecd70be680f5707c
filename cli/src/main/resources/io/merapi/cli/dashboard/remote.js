// Data that a panel fetches for itself, because it is too large or too costly to be part of the state.

import { accessGeneration, fetchJson } from "./connection.js";
import { SECOND } from "./format.js";
import { redraw } from "./redraw.js";

/** A route that took a second to answer is left alone for this many, so that a large cluster gets fewer requests. */
const REST_FACTOR = 3;
const RETRY_DELAY = 5 * SECOND;

/**
 * @template T
 * @typedef {object} Fetched
 * @property {T | undefined} data the last answer, which may be to an earlier query
 * @property {Record<string, string | undefined>} query the one that `data` answers
 * @property {boolean} current whether that is the present query
 * @property {string} error why the last request for the present query failed, or empty
 */

/**
 * Returns a function for a panel to call each time it is drawn. That fetches the route if the query has changed or the
 * answer is old, and then draws the page again. At most one request is under way.
 *
 * @template T
 * @param {string} route
 * @param {{maxAge?: number, restFactor?: number}} options by default, the data is fetched after each poll
 * @returns {(query: Record<string, string | undefined>) => Fetched<T>}
 */
export function remote(route, { maxAge = SECOND, restFactor = REST_FACTOR } = {}) {
  /** @type {{data: T | undefined, query: Record<string, string | undefined>, path: string}} */
  let answer = { data: undefined, query: {}, path: "" };
  let attempt = { path: "", error: "", repeatAt: 0 };
  let busy = false;
  let generation = 0;

  /**
   * @param {string} path
   * @param {Record<string, string | undefined>} query
   */
  async function load(path, query) {
    busy = true;
    generation = accessGeneration();
    const start = performance.now();
    try {
      answer = { data: await fetchJson(path), query, path };
      const end = performance.now();
      attempt = { path, error: "", repeatAt: end + Math.max(maxAge, restFactor * Math.min(end - start, 5 * maxAge)) };
    } catch (error) {
      attempt = { path, error: /** @type {Error} */ (error).message, repeatAt: performance.now() + RETRY_DELAY };
    }
    busy = false;
    redraw();
  }

  return (query) => {
    const path = `${route}?${new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;
    const isOld = performance.now() >= attempt.repeatAt || generation !== accessGeneration();
    if (!busy && (path !== attempt.path || (!document.hidden && isOld))) load(path, query);
    return { data: answer.data, query: answer.query, current: answer.path === path, error: attempt.path === path ? attempt.error : "" };
  };
}
