package io.merapi.bench.workloads;

import io.merapi.bench.client.ApiRequests;
import io.merapi.bench.client.ProtoMessage;
import io.merapi.bench.client.RequestPool;
import java.util.List;

/**
 * The requests of the floor: a client that creates and binds pods with no scheduler. It fills the nodes one after
 * another, so in the backlog workload the nth gang runs on the nth node.
 */
final class FloorRequests {
    private final int nodes;
    private int usedCpus;
    private int freedNodes;

    FloorRequests(int nodes) {
        this.nodes = nodes;
    }

    /**
     * Returns one call for each pod, which creates it and then binds it or, in a stuck gang, marks it Unschedulable.
     */
    List<RequestPool.Call> createAndPlace(GangSpec gang) {
        ProtoMessage spec = gang.asPodSpec();
        return gang.podNames().stream()
                .map(pod -> gang.stuck()
                        ? createAndMarkUnschedulable(pod, spec)
                        : createAndBind(pod, spec, nextNode(gang.cpus())))
                .toList();
    }

    /** Returns calls that bind the gang's existing pods to the node that the next finishing gang frees. */
    List<RequestPool.Call> bindToFreedNode(GangSpec gang) {
        String node = WorkloadSizes.nodeName(freedNodes++);
        return gang.podNames().stream()
                .<RequestPool.Call>map(pod -> connection -> ApiRequests.bind(connection, pod, node))
                .toList();
    }

    private String nextNode(int cpus) {
        String node = WorkloadSizes.nodeName(usedCpus / WorkloadSizes.NODE_CPUS % nodes);
        usedCpus += cpus;
        return node;
    }

    private static RequestPool.Call createAndMarkUnschedulable(String pod, ProtoMessage spec) {
        return connection ->
                ApiRequests.markUnschedulable(connection, pod, ApiRequests.createPod(connection, pod, spec));
    }

    private static RequestPool.Call createAndBind(String pod, ProtoMessage spec, String node) {
        return connection -> {
            ApiRequests.createPod(connection, pod, spec);
            ApiRequests.bind(connection, pod, node);
        };
    }
}
