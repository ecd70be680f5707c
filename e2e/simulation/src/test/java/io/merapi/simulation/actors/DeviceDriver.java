package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.DeviceRules;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.util.List;

/** Publishes DRA devices and the templates that ask for them, in the seeds that have devices. */
public final class DeviceDriver {
    /** Three ways to serve two requests: a shared device beside a tainted one, partitions that overlap, and plain devices. */
    private static final List<String> HARDWARE = List.of(
            """
            'devices': [{'name': 'broken', 'taints': [{'key': 'broken', 'effect': 'NoSchedule'}]},
              {'name': 'shared', 'allowMultipleAllocations': true, 'capacity': {'slots': {'value': '2', 'requestPolicy': {'default': '1'}}}}]""",
            """
            'sharedCounters': [{'name': 'card', 'counters': {'slots': {'value': '2'}}}],
            'devices': [{'name': 'a', %1$s}, {'name': 'b', %1$s}, {'name': 'c', %1$s}]""".formatted("'consumesCounters': [{'counterSet': 'card', 'counters': {'slots': {'value': '1'}}}]"),
            "'devices': [{'name': 'a'}, {'name': 'b'}]");

    private DeviceDriver() {}

    public static void install(SimulatedCluster cluster, List<String> nodes) {
        if (!cluster.random().has(ScenarioFeature.DEVICE_CLAIMS)) {
            return;
        }
        cluster.inMemory().startResourceClaimController();
        RecordedObjects store = cluster.store();
        ObjectNode deviceClass = ManifestFactory.named(DeviceRules.CLASS);
        deviceClass.putObject("spec");
        store.create(Author.USER, DeviceClass.class, deviceClass);
        for (String node : nodes) {
            store.create(Author.KUBELET, ResourceSlice.class, ManifestFactory.parse("""
                    {'metadata': {'name': '%1$s'}, 'spec': {'driver': 'fpga.example.com', 'nodeName': '%1$s',
                      'pool': {'name': '%1$s', 'generation': 1, 'resourceSliceCount': 1}, %2$s}}""".formatted(
                            node, cluster.random().oneOf(HARDWARE))));
        }
        for (int requests = 1; requests <= DeviceRules.PER_NODE; requests++) {
            ObjectNode template = ManifestFactory.named(DeviceRules.TEMPLATE_PREFIX + requests);
            for (int request = 0; request < requests; request++) {
                template.withArray("/spec/spec/devices/requests")
                        .addObject()
                        .put("name", "r" + request)
                        .putObject("exactly")
                        .put("deviceClassName", DeviceRules.CLASS);
            }
            store.create(Author.USER, ResourceClaimTemplate.class, template);
        }
    }

    /** Gives most pod templates a claim. One that is pinned to a node gets none, since no scheduler would allocate it. */
    static void addClaim(SimulationRandom random, ObjectNode template) {
        if (random.has(ScenarioFeature.DEVICE_CLAIMS) && !template.path("spec").has("nodeName") && random.chance(0.7)) {
            template.withArray("/spec/resourceClaims")
                    .addObject()
                    .put("name", "fpga")
                    .put("resourceClaimTemplateName", DeviceRules.TEMPLATE_PREFIX + (random.chance(0.25) ? 2 : 1));
        }
    }
}
