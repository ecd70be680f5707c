// The GPUs and DRA devices of each node or, in a large cluster, of each node group.

import { queueColour } from "./colours.js";
import { bar, panel, table } from "./widgets.js";

const MOST_NODES = 60;

/** @param {import("./types.js").Gauge} [gauge] */
const meter = (gauge) => (gauge ? [gauge.text, bar([{ colour: queueColour(""), amount: gauge.used }], gauge.of)] : "-");

/** @param {import("./types.js").View} view */
export function gpusPanel({ state }) {
  const nodes = state.pools.flatMap((pool) => pool.nodes);
  const many = nodes.length > MOST_NODES;
  const rows = (many ? state.pools : nodes).flatMap((place) => {
    const name = many ? place.pool || "-" : place.name;
    return [
      ...place.gpus.map((/** @type {any} */ gpu) => [name, gpu.kind, gpu.card === undefined ? gpu.form : `${gpu.form}, card ${gpu.card}`,
        gpu.deviceMemory || "-", meter(gpu.cards), meter(gpu.memory), gpu.slots?.text ?? "-"]),
      ...place.devices.map((/** @type {any} */ gauge) => [name, gauge.resource, "DRA", "-", meter(gauge), "-", "-"]),
    ];
  });
  if (!rows.length) return null;
  const columns = [{ title: many ? "Node group" : "Node" }, { title: "Kind" }, { title: "Form" }, { title: "Size" },
    { title: "Used", class: "gauge" }, { title: "Booked memory", class: "gauge" }, { title: "Pods" }];
  return panel({ id: "gpus", title: "GPUs and devices", hint: "in cards; memory is what pods have booked on shared cards" },
    table(columns, rows.map((cells) => ({ key: cells.slice(0, 3).join(" "), cells }))));
}
