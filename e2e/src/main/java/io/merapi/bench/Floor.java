package io.merapi.bench;

import io.merapi.bench.client.Api;
import io.merapi.bench.client.Proto;
import io.merapi.bench.client.Workers;
import java.util.List;

/** The requests of a client that decides nothing. It fills one node after another, so in a backlog the nth gang has the nth node. */
final class Floor {
    private final int nodes;
    private int takenCpus;
    private int freedNodes;

    Floor(int nodes) {
        this.nodes = nodes;
    }

    /** Each call creates a pod, and then binds or marks it. */
    List<Workers.Call> start(Gang gang) {
        Proto spec = gang.asPodSpec();
        return gang.pods().stream()
                .map(pod -> gang.stuck() ? mark(pod, spec) : bind(pod, spec, nextNode(gang.cpus())))
                .toList();
    }

    /** Binds pods that exist to the node of the next gang to end. */
    List<Workers.Call> succeed(Gang gang) {
        String node = Sizes.node(freedNodes++);
        return gang.pods().stream()
                .<Workers.Call>map(pod -> connection -> Api.bind(connection, pod, node))
                .toList();
    }

    private String nextNode(int cpus) {
        String node = Sizes.node(takenCpus / Sizes.NODE_CPUS % nodes);
        takenCpus += cpus;
        return node;
    }

    private static Workers.Call mark(String pod, Proto spec) {
        return connection -> Api.markUnschedulable(connection, pod, Api.createPod(connection, pod, spec));
    }

    private static Workers.Call bind(String pod, Proto spec, String node) {
        return connection -> {
            Api.createPod(connection, pod, spec);
            Api.bind(connection, pod, node);
        };
    }
}
