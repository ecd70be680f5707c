package io.merapi.scheduler.plugins;

import io.merapi.scheduler.facts.PodFacts;

/** The cluster's own pods are never evicted. */
record ConformancePlugin() implements Protection {
    @Override
    public boolean protects(PodFacts pod) {
        return pod.ref().namespace().equals("kube-system")
                || pod.priorityClass().equals("system-cluster-critical")
                || pod.priorityClass().equals("system-node-critical");
    }
}
