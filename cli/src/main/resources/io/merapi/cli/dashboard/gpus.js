// The GPUs and DRA devices of each group of nodes, and who has booked the memory of each shared card.

import { h } from "./dom.js";
import { fetchNodes, groupName, isFiltered } from "./nodes.js";
import { fetchNote, gaugeBar, holderList, pageLinks } from "./view-parts.js";
import { emptyNote, panel, table } from "./widgets.js";

/** @import {SharedGpu} from "./nodes.js" */
/** @import {View} from "./types.js" */

const COLUMNS = [{ title: "Kind" }, { title: "Form" }, { title: "Size" }, { title: "Nodes" }, { title: "Booked", class: "prose" }];

/** @param {View} view */
export function gpusPanel(view) {
  if (!view.state.visible.nodes) return null;
  const fetched = fetchNodes(view);
  const { data } = fetched;
  const all = data?.groups.flatMap((group) => group.devices.map((devices) => ({ group, ...devices }))) ?? [];
  if (!data || !all.length) return null;
  return panel({ id: "gpus", title: "GPUs", hint: "and other devices; memory is what pods have booked, not what they use" },
    fetchNote(fetched),
    table(COLUMNS, all.map(({ group, kind, form, size, gauges }) => ({
      key: `${group.name} ${kind} ${form} ${size}`,
      cells: [h("strong", {}, kind), form, size, groupName(group), h("div", { class: "uses" }, gauges.map(gaugeBar))],
    }))),
    all.some(({ gauges }) => gauges.some((gauge) => gauge.label === "Pods")) && [
      h("h3", {}, "Shared GPUs, by memory"),
      !data.sharedGpus.total
        && emptyNote(isFiltered(view) ? "No shared GPU shows a pod that matches the filters." : "The nodes that were found have no shared GPU."),
      pageLinks("gpusPage", data.sharedGpus, "shared GPUs"),
      h("div", { class: "shared-gpus" }, data.sharedGpus.items.map(sharedGpu)),
    ]);
}

/** @param {SharedGpu} gpu */
function sharedGpu(gpu) {
  return h("div", { key: `${gpu.node} ${gpu.description}`, class: "node-card shared-gpu" },
    h("p", {}, h("strong", {}, gpu.node), " ", h("span", { class: "soft" }, gpu.description)),
    gpu.memory.of > 0 ? gaugeBar(gpu.memory) : h("p", { class: "soft" }, "Its memory is not known."),
    h("p", { class: "soft" }, gpu.memory.of > 0 && gpu.free && `${gpu.free} free, `, `pods ${gpu.pods}`),
    holderList(gpu.holders));
}
