// Gives each queue a colour that is the same after a reload, under any filter, and when queues come and go.

/** The number of --series-N colours in theme.css. */
const PALETTE_SIZE = 14;
const NEUTRAL = "var(--neutral)";

const STORAGE_KEY = "queue-colours";

/** @type {Map<string, string>} */
let queueColours = new Map(withStorage((storage) => JSON.parse(storage.getItem(STORAGE_KEY) ?? "[]")));

/**
 * A browser may be set to refuse storage. The colours then last until a reload.
 *
 * @param {(storage: Storage) => any} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/**
 * FNV-1a.
 *
 * @param {string} name
 */
const hash = (name) => [...name].reduce((sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 16777619), 2166136261) >>> 0;

/** @param {number} index */
const series = (index) => `var(--series-${index})`;

/**
 * Each name takes the colour that its hash selects or, if an earlier name has that one, the next that is free. Colours
 * repeat only once all are taken.
 *
 * @param {string[]} names
 * @param {string[]} inUse colours that count as taken
 * @returns {Map<string, string>} a CSS colour for each name
 */
export function distinctColours(names, inUse = []) {
  const taken = new Set(inUse);
  return new Map(names.map((name) => {
    if (taken.size >= PALETTE_SIZE) taken.clear();
    let index = hash(name) % PALETTE_SIZE;
    while (taken.has(series(index))) index = (index + 1) % PALETTE_SIZE;
    taken.add(series(index));
    return [name, series(index)];
  }));
}

/**
 * A queue keeps the colour that it has. Of the others, the older choose first, so that a browser which has not seen the
 * queues before gives them the same colours, unless one has been deleted.
 *
 * @param {import("./types.js").Queue[]} queues
 */
export function assignQueueColours(queues) {
  const oldestFirst = queues
    .filter((queue) => queue.name !== "root")
    .map((queue) => ({ name: queue.name, order: `${queue.created} ${queue.name}` }))
    .sort((a, b) => (a.order < b.order ? -1 : 1));
  const names = new Set(oldestFirst.map((queue) => queue.name));
  const kept = new Map([...queueColours].filter(([name]) => names.has(name)));
  queueColours = new Map([...kept, ...distinctColours([...names].filter((name) => !kept.has(name)), [...kept.values()])]);
  withStorage((storage) => storage.setItem(STORAGE_KEY, JSON.stringify([...queueColours])));
}

/**
 * A CSS colour. It is grey for the root, and for pods that are in no queue.
 *
 * @param {string} queue
 */
export const queueColour = (queue) => queueColours.get(queue) ?? NEUTRAL;
