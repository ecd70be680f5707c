package io.merapi.scheduler.plugins;

import io.merapi.scheduler.facts.PodFacts;

/** Keeps a pod from being evicted. One veto is enough, from any tier. */
interface Protection {
    boolean protects(PodFacts pod);
}
