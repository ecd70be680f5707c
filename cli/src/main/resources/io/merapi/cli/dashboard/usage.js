// What queues and users have used on each day, as kubectl merapi usage reports it.

import { distinctColours, queueColour } from "./colours.js";
import { h } from "./dom.js";
import { MINUTE, counted, moment, percent } from "./format.js";
import { remote } from "./remote.js";
import { link, navigate } from "./url-state.js";
import { fetchNote } from "./view-parts.js";
import { emptyNote, panel, swatch, table } from "./widgets.js";

/** @import {View} from "./types.js" */

/**
 * @typedef {{named: {name: string, hours: number[]}[], restCount: number, rest: number[]}} Breakdown
 * @typedef {{unit: string, byQueue: Breakdown, byUser: Breakdown}} ResourceSeries
 * @typedef {{days: string[], through: string | null, resources: ResourceSeries[], warnings: string[]}} UsageSeries UsageSeries.java
 * @typedef {{name: string, hours: number[], colour: string, isFilter: boolean}} Series
 */

const PERIODS = ["7d", "30d", "90d"];
/** The name under which usage reports the users who are not recorded by name. */
const UNNAMED = "(others)";
const DAY_NAME = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const LARGE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SMALL = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/**
 * Each request lists the records from the API server.
 *
 * @type {ReturnType<typeof remote<{series: UsageSeries | null, whyNone: string}>>}
 */
const route = remote("usage", { maxAge: MINUTE, restFactor: 100 });

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} hours */
const amount = (hours) => (hours < 100 ? SMALL : LARGE).format(hours);

/** @param {string} day */
const dayName = (day) => DAY_NAME.format(Date.parse(day));

/** @param {View} view */
export function usagePanel({ params, now }) {
  const period = PERIODS.includes(params.days) ? params.days : PERIODS[0];
  const fetched = route({ since: period, queue: params.queue, user: params.user });
  const data = fetched.current ? fetched.data : undefined;
  const usage = data?.series;
  const resource = usage?.resources.find(({ unit }) => unit === params.unit) ?? usage?.resources[0];
  return panel({
    id: "usage",
    title: "Usage",
    hint: ["by day in UTC", usage?.through && `, recorded through ${moment(Date.parse(usage.through), now)}`],
    controls: [
      usage && resource && unitPicker(usage, resource),
      h("nav", { class: "choices", "aria-label": "Period of usage" }, PERIODS.map((name) =>
        link({ days: name }, { "aria-current": name === period && "true" }, name))),
    ],
  },
  fetchNote({ ...fetched, data }),
  data?.whyNone && emptyNote(`No usage is shown: ${data.whyNone}`),
  usage && [
    params.namespace && h("p", { key: "namespace", class: "notice" }, "Usage is not recorded by namespace, so this covers all namespaces."),
    usage.warnings.map((warning) => h("p", { key: warning, class: "notice warning" }, warning)),
    resource
      ? h("div", { class: "usage-charts" },
        chart("queue", usage.days, resource.unit, seriesOf(resource.byQueue, "queue")),
        chart("user", usage.days, resource.unit, seriesOf(resource.byUser, "user")))
      : emptyNote(`No usage is recorded ${params.queue || params.user ? "for these filters " : ""}in these days. A job shows here a minute or two after it starts.`),
  ]);
}

/**
 * @param {UsageSeries} usage
 * @param {ResourceSeries} chosen
 */
function unitPicker(usage, chosen) {
  /** @param {Event} event */
  const onchange = (event) => navigate({ unit: /** @type {HTMLSelectElement} */ (event.target).value });
  return h("select", { name: "unit", "aria-label": "Resource", value: chosen.unit, onchange },
    usage.resources.map(({ unit }) => h("option", { key: unit, value: unit }, unit)));
}

/**
 * Gives a colour of its own to each name that has none: a user, or a queue that is deleted or hidden. The names are
 * sorted, so that two keep their colours when one overtakes the other.
 *
 * @param {Breakdown} breakdown
 * @param {string} noun
 */
function coloursOf({ named }, noun) {
  const names = named.map(({ name }) => name).sort();
  const known = noun === "queue" ? names.filter((name) => queueColour(name) !== queueColour("")) : [];
  const others = distinctColours(names.filter((name) => !known.includes(name)), known.map(queueColour));
  return (/** @type {string} */ name) => others.get(name) ?? queueColour(name);
}

/**
 * @param {Breakdown} breakdown
 * @param {string} noun
 * @returns {Series[]}
 */
function seriesOf(breakdown, noun) {
  const { named, restCount, rest } = breakdown;
  const colourOf = coloursOf(breakdown, noun);
  const series = named.map(({ name, hours }) => ({ name, hours, colour: colourOf(name), isFilter: name !== UNNAMED }));
  return restCount ? [...series, { name: counted(restCount, `more ${noun}`), hours: rest, colour: "var(--hatch)", isFilter: false }] : series;
}

/**
 * Stacked columns, with each figure in text below them.
 *
 * @param {"queue" | "user"} by
 * @param {string[]} days
 * @param {string} unit
 * @param {Series[]} series
 */
function chart(by, days, unit, series) {
  const totals = days.map((_, day) => sum(series.map(({ hours }) => hours[day])));
  const highest = Math.max(...totals);
  /** @param {number} day */
  const usedOn = (day) => series.filter(({ hours }) => hours[day] > 0);
  /** @param {number} day */
  const inWords = (day) => usedOn(day).map(({ name, hours }) => `${name} ${amount(hours[day])}`).join(", ");
  return h("div", { id: `usage-by-${by}` },
    h("h3", {}, `By ${by} `, h("span", { class: "soft" }, `${amount(sum(totals))} ${unit} in all`)),
    h("div", { "aria-hidden": "true" },
      h("p", { class: "soft" }, `${amount(highest)} a day`),
      h("div", { class: days.length > 40 ? "columns dense" : "columns" }, days.map((name, day) =>
        h("div", { key: name, title: `${dayName(name)}: ${inWords(day) || "none"}` }, usedOn(day).map((each) =>
          h("span", { key: each.name, style: { height: percent(each.hours[day], highest), background: each.colour } }))))),
      h("div", { class: "day-names soft" }, dayLabels(days))),
    h("ul", { class: "usage-legend" }, series.map(({ name, hours, colour, isFilter }) =>
      h("li", { key: name },
        h("span", {}, swatch(colour), isFilter ? link({ [by]: name }, {}, name) : name), " ",
        h("span", {}, amount(sum(hours)))))),
    h("details", {}, h("summary", {}, "Each day's figures"),
      table([{ title: "Day" }, { title: "Total", class: "number" }, { title: `By ${by}`, class: "prose" }],
        days.map((name, day) => ({ key: name, cells: [dayName(name), amount(totals[day]), inWords(day)] })).reverse())));
}

/**
 * At most four labels, counted back from today.
 *
 * @param {string[]} days
 */
function dayLabels(days) {
  const step = Math.ceil(days.length / 4);
  return days.map((name, day) => {
    const ago = days.length - 1 - day;
    return ago % step === 0 && (ago === 0
      ? h("span", { key: name, style: { right: "0" } }, "today")
      : h("span", { key: name, class: "centred", style: { left: percent(day + 0.5, days.length) } }, dayName(name)));
  });
}
