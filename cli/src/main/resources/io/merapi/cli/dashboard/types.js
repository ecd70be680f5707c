// The data that the server sends, and what each panel is drawn from. Times are in RFC 3339, or empty.

/**
 * @typedef {object} Gauge ResourceUtilization.java
 * @property {string} resource
 * @property {number} used
 * @property {number} of
 * @property {string} text both amounts, as in 1.5Gi/16Gi
 */

/**
 * @typedef {object} Queue QueueSummary.java
 * @property {string} name
 * @property {string} parent
 * @property {number} depth
 * @property {string} state
 * @property {string} created
 * @property {number} weight
 * @property {number} running
 * @property {number} waiting
 * @property {Gauge[]} gauges CPU, memory and GPUs, against the deserved share
 * @property {Gauge[]} devices
 * @property {string[]} overShare the resources of which it uses more than its share
 */

/** @typedef {{kind: string, message: string, preemptor: string, pod: string}} Cause CauseSummary.java */

/** @typedef {{number: number, start: string, end: string, cause?: Cause | null}} Run RunSummary.java */

/**
 * @typedef {object} Job JobSummary.java
 * @property {string} kind
 * @property {string} namespace
 * @property {string} name
 * @property {string} workload
 * @property {string} owner what owns a vcjob, such as jobflow/etl
 * @property {string} part what tells a PodGroup from the others of its workload
 * @property {string} queue
 * @property {string} user
 * @property {string} phase
 * @property {string} reason
 * @property {string} message
 * @property {boolean} waiting
 * @property {number} running
 * @property {number} minimum
 * @property {string} created
 * @property {string} started
 * @property {string} ended
 * @property {string} expectedStart
 * @property {string} waitingSince when the present wait began
 * @property {boolean} evicting whether its pods are being preempted or evicted
 * @property {Cause | null} [cause] why it ended
 * @property {Run[]} runs the latest, the oldest first
 * @property {{at: string, cause: Cause}[]} podEvents
 */

/** @typedef {"all" | "namespace" | "none"} Scope where the user may list a kind */

/**
 * @typedef {object} Visibility Visibility.java
 * @property {boolean} queues
 * @property {boolean} nodes
 * @property {boolean} reservations
 * @property {Scope} podGroups
 * @property {Scope} vcjobs
 * @property {string} namespace
 * @property {"exact" | "estimated" | "hidden"} nodeUsage
 * @property {boolean} deviceUsage
 */

/** @typedef {{now: string, currentAt: string, problem: string}} Status ConnectionStatus.java */

/**
 * @typedef {object} State PageData.java
 * @property {string} server
 * @property {string} now
 * @property {Visibility} visible
 * @property {Queue[]} queues parents before their children
 * @property {boolean} shares
 * @property {{nodes: number, outOfService: number, gauges: Gauge[]}} capacity ClusterCapacity.java
 * @property {import("./reservations.js").Reservations} reservations
 * @property {Job[]} jobs the oldest first
 * @property {Record<string, string>} jobDevices
 * @property {string[]} notes
 */

/** @typedef {{from: number, to: number}} Range in milliseconds since the epoch */

/**
 * @typedef {object} View what a panel is drawn from
 * @property {State} state
 * @property {number} now the API server's time, in milliseconds since the epoch
 * @property {import("./url-state.js").Params} params
 * @property {Range} range the time range that the user has chosen
 * @property {Job[]} jobs those that pass the filters
 */

export {};
