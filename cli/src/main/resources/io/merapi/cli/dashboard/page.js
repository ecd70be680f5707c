// Text from the cluster reaches the page only as text nodes and titles.

const MOST_ROWS = 200;
const MOST_NAMED_NODES = 60;
const PALETTE = ["#2563eb", "#ea580c", "#16a34a", "#9333ea", "#db2777", "#0891b2", "#ca8a04", "#dc2626"];
const NO_QUEUE = "#8b93a1";

const byId = (id) => document.getElementById(id);
const colours = new Map([["", NO_QUEUE], ["root", NO_QUEUE]]);
let state;
let tag = "";
let skew = 0;

function make(name, className, ...children) {
  const element = document.createElement(name);
  element.className = className;
  for (const child of children) element.append(child);
  return element;
}

function styled(element, style, title = "") {
  Object.assign(element.style, style);
  if (title) element.title = title;
  return element;
}

function colour(queue) {
  if (!colours.has(queue)) {
    const index = colours.size - 2;
    colours.set(queue, PALETTE[index] ?? `hsl(${(index * 137) % 360} 60% 48%)`);
  }
  return colours.get(queue);
}

const percent = (part, whole) => `${(100 * part) / (whole || 1)}%`;
const queueName = (queue) => make("span", "", styled(make("span", "dot"), { background: colour(queue) }), queue);
const jobName = (job) => `${job.namespace}/${job.workload.replace(/^(vcjob|podgroup)\//, "")}`;
const row = (...cells) => make("tr", "", ...cells.map((cell) => (cell instanceof HTMLTableCellElement ? cell : make("td", "", cell))));

function span(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return Math.floor(seconds / size) + unit;
}

// Parts are [queue, amount], laid side by side.
function stripes(parts, whole) {
  let sum = 0;
  const stops = parts.map(([queue, amount]) => `${colour(queue)} ${percent(sum, whole)} ${percent((sum += amount), whole)}`);
  return { background: `linear-gradient(to right, ${[...stops, "var(--line) 0 100%"].join(", ")})` };
}

function share(queue, gauge) {
  if (!gauge.used && !gauge.of) return make("span", "soft", "-");
  if (!state.shares) return gauge.text.split("/")[0];
  const whole = Math.max(gauge.used, gauge.of);
  const due = styled(make("div", "due"), { left: `calc(${percent(gauge.of, whole)} - 1px)` });
  return make("div", "", gauge.text, styled(make("div", "bar", due), stripes([[queue.name, gauge.used]], whole)));
}

function showQueues() {
  byId("queues").replaceChildren(...state.queues.flatMap((queue) => {
    const name = make("span", "", queueName(queue.name), make("span", "soft", queue.state === "Open" ? "" : ` ${queue.state}`));
    const gauges = queue.gauges.map((gauge) => share(queue, gauge));
    const devices = queue.devices.map((gauge) => {
      const label = Object.assign(make("td", "soft device", gauge.resource), { colSpan: 6 });
      return row(label, share(queue, gauge));
    });
    return [row(styled(name, { marginLeft: `${queue.depth * 14}px` }), queue.weight, queue.running, queue.waiting, ...gauges), ...devices];
  }));
}

function tile(node, many) {
  const tenants = Object.entries(node.tenants);
  const fill = (index) => stripes(tenants.map(([queue, use]) => [queue, use[index]]), node.gauges[index].of);
  const has = node.gauges.map((_, index) => index).filter((index) => node.gauges[index].of);
  const title = [node.name, ...has.map((index) => `${node.gauges[index].resource} ${node.gauges[index].text}`),
    ...tenants.map(([queue]) => queue || "pods of no queue"), node.inService ? "" : "out of service"].join("\n").trim();
  const className = node.inService ? "node" : "node out";
  if (many) return styled(make("div", className), fill(node.gauges[2].of ? 2 : 0), title);
  const bars = has.map((index) => styled(make("div", index === 2 ? "bar gpus" : "bar"), fill(index)));
  return styled(make("div", className, node.name, ...bars), {}, title);
}

function showNodes() {
  const many = state.pools.reduce((sum, pool) => sum + pool.nodes.length, 0) > MOST_NAMED_NODES;
  byId("pools").className = many ? "many" : "";
  byId("pools").replaceChildren(...state.pools.map((pool) => make("div", "",
    make("h3", "", [pool.pool, pool.arch, pool.gpuKinds].filter(Boolean).join(" · ")),
    make("div", "nodes", ...pool.nodes.map((node) => tile(node, many))))));
  showGpus(many);
}

// With tenants, the bar is divided among their queues by their parts of the node's GPUs.
function meter(gauge, tenants = []) {
  if (!gauge) return make("span", "soft", "-");
  const gpus = tenants.reduce((sum, [, use]) => sum + use[2], 0);
  const parts = gpus ? tenants.map(([queue, use]) => [queue, (gauge.used * use[2]) / gpus]) : [["", gauge.used]];
  return make("div", "", gauge.text, styled(make("div", "bar"), stripes(parts, Math.max(gauge.used, gauge.of))));
}

function showGpus(many) {
  const places = many ? state.pools : state.pools.flatMap((pool) => pool.nodes);
  const rows = places.flatMap((place) => {
    const name = many ? place.pool || "-" : place.name;
    // A queue's part is known for the node, and not for each of its kinds or cards.
    const tenants = many || place.gpus.length > 1 ? [] : Object.entries(place.tenants);
    return [
      ...place.gpus.map((gpu) => row(name, gpu.kind, gpu.card === undefined ? gpu.form : `${gpu.form}, card ${gpu.card}`,
        gpu.deviceMemory || "-", meter(gpu.cards, tenants), meter(gpu.memory, tenants), gpu.slots?.text ?? "-")),
      ...place.devices.map((gauge) => row(name, gauge.resource, "DRA", "-", meter(gauge), "-", "-")),
    ];
  });
  byId("gpu-section").hidden = !rows.length;
  byId("gpu-place").textContent = many ? "Node group" : "Node";
  byId("gpus").replaceChildren(...rows);
}

const counted = (jobs, which) => (jobs.length > MOST_ROWS ? `the ${which} ${MOST_ROWS} of ${jobs.length}` : `${jobs.length}`);

function showWaiting(jobs, now) {
  byId("waiting-count").textContent = counted(jobs, "oldest");
  byId("waiting").replaceChildren(...jobs.slice(0, MOST_ROWS).map((job) =>
    row(jobName(job), queueName(job.queue), span(now - Date.parse(job.created)), job.reason, make("td", "message", job.message))));
}

function showTimeline(jobs, now) {
  const shown = jobs.slice(-MOST_ROWS).reverse();
  const from = Math.min(now - 10000, ...shown.map((job) => Date.parse(job.created)));
  const piece = (job, className, start, end, title) => styled(make("div", className),
    { left: percent(start - from, now - from), width: percent(end - start, now - from), background: colour(job.queue) },
    `${title} ${span(end - start)}`);
  const axis = make("div", "axis", ...[1, 0.5].map((part) => make("span", "", `${span((now - from) * part)} ago`)), make("span", "", "now"));
  byId("timeline-count").textContent = `${counted(jobs, "newest")}; thin while it waited, thick since it first ran`;
  byId("timeline").replaceChildren(make("div", "row", make("span", ""), axis), ...shown.map((job) => {
    const end = job.ended ? Date.parse(job.ended) : now;
    const start = job.started ? Date.parse(job.started) : end;
    const track = make("div", "track", piece(job, "wait", Date.parse(job.created), start, "waited"));
    const devices = state.jobDevices[`${job.namespace} ${job.kind}/${job.name}`];
    if (job.started) track.append(piece(job, "run", start, end, "ran"));
    return make("div", "row", make("span", "", jobName(job), make("span", "soft", ` ${job.phase}${devices ? `, ${devices}` : ""}`)), track);
  }));
}

function showJobs() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const jobs = state.jobs.filter((job) => {
    const text = `${jobName(job)} ${job.queue} ${job.phase} ${job.reason}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  showWaiting(jobs.filter((job) => job.waiting), Date.now() + skew);
  showTimeline(jobs, Date.now() + skew);
}

const showNotes = (notes) => byId("notes").replaceChildren(...notes.map((note) => make("p", "", note)));

async function refresh() {
  try {
    const reply = await fetch("state", { headers: { "If-None-Match": tag } });
    if (reply.status !== 304) {
      state = await reply.json();
      tag = reply.headers.get("ETag");
      const running = state.jobs.filter((job) => job.phase === "Running").length;
      byId("summary").textContent = `${running} running, ${state.jobs.filter((job) => job.waiting).length} waiting on ${state.server}`;
      showQueues();
      showNodes();
    }
    skew = Math.max(skew, Date.parse(state.now) - Date.now());
    showNotes(state.notes);
    showJobs();
  } catch {
    showNotes(["This is out of date: kubectl merapi dashboard does not answer."]);
  }
  setTimeout(refresh, 2000);
}

byId("filter").addEventListener("input", () => state && showJobs());
refresh();
