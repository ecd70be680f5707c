package io.merapi.scheduler.devices;

import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A {@link SchedulerFixture} with Kubernetes' ResourceClaim controller, and builders for DRA objects. The class "gpu" has
 * NVIDIA's devices, and the class "fpga" has devices that are no GPUs. Every write is checked against the {@link
 * DeviceInvariants}.
 */
final class DeviceCluster {
    static final String GPU = "deviceclass/gpu";
    static final String FPGA = "deviceclass/fpga";
    static final String ANY_GPU = "merapi.io/gpu";
    static final String NVIDIA = "gpu.nvidia.com";
    static final String FPGA_DRIVER = "fpga.example.com";

    final SchedulerFixture cluster = new SchedulerFixture().startResourceClaimController();
    final DeviceInvariants invariants = new DeviceInvariants(cluster);

    DeviceCluster(String config) {
        cluster.configure(config)
                .observe(event -> assertThat(invariants.check(event)).isEmpty());
        deviceClass("gpu", NVIDIA);
        deviceClass("fpga", FPGA_DRIVER);
        for (String deviceClass : List.of("gpu", "fpga")) {
            IntStream.rangeClosed(1, 4)
                    .forEach(count -> template(deviceClass + count, exactly(deviceClass, "'count': " + count)));
        }
    }

    void deviceClass(String name, String driver) {
        cluster.apply(DeviceClass.class, """
                {'metadata': {'name': '%s'}, 'spec': {'selectors': [{'cel': {'expression': 'device.driver == \\u0022%s\\u0022'}}]}}""".formatted(name, driver));
    }

    /** Adds a node with 64 CPUs and that many GPUs. */
    void gpuNode(String name, int devices) {
        cluster.add(node(name, 64));
        slice(name, NVIDIA, devices, "");
    }

    void fpgaNode(String name, int devices) {
        cluster.add(node(name, 64));
        slice(name, FPGA_DRIVER, devices, "");
    }

    /** Publishes equal devices, named d0, d1 and so on, with any further fields. The empty node name means all nodes. */
    void slice(String node, String driver, int devices, String fields) {
        slice(node, driver, Collections.nCopies(devices, fields));
    }

    void slice(String node, String driver, List<String> fieldsOfEach) {
        String devices = IntStream.range(0, fieldsOfEach.size())
                .mapToObj(index -> "{'name': 'd" + index + "'" + more(fieldsOfEach.get(index)) + "}")
                .collect(Collectors.joining(", "));
        cluster.apply(ResourceSlice.class, """
                {'metadata': {'name': '%s-%s'}, 'spec': {'driver': '%s', %s, 'devices': [%s],
                 'pool': {'name': '%s', 'generation': 1, 'resourceSliceCount': 1}}}""".formatted(
                        driver,
                        node,
                        driver,
                        node.isEmpty() ? "'allNodes': true" : "'nodeName': '" + node + "'",
                        devices,
                        node.isEmpty() ? "network" : node));
    }

    void template(String name, String request) {
        cluster.apply(
                ResourceClaimTemplate.class,
                "{'metadata': {'namespace': 'ns', 'name': '%s'}, 'spec': {'spec': {'devices': {'requests': [%s]}}}}"
                        .formatted(name, request));
    }

    void claim(String name, String request) {
        cluster.apply(
                ResourceClaim.class,
                "{'metadata': {'namespace': 'ns', 'name': '%s'}, 'spec': {'devices': {'requests': [%s]}}}"
                        .formatted(name, request));
    }

    static String exactly(String deviceClass, String fields) {
        return "{'name': 'r', 'exactly': {'deviceClassName': '" + deviceClass + "'" + more(fields) + "}}";
    }

    /** One device of the first of these classes that has any. */
    static String firstAvailable(String... classes) {
        return Stream.of(classes)
                .map(name -> "{'name': '%s', 'deviceClassName': '%s'}".formatted(name, name))
                .collect(Collectors.joining(", ", "{'name': 'r', 'firstAvailable': [", "]}"));
    }

    private static String more(String fields) {
        return fields.isEmpty() ? "" : ", " + fields;
    }

    /** Pods that each get a claim from the template. The templates gpu1 to gpu4 and fpga1 to fpga4 ask for that many. */
    static TaskWrapper podsFrom(String template, int replicas) {
        return pods(replicas)
                .withPodSpec("{'resourceClaims': [{'name': 'e', 'resourceClaimTemplateName': '" + template + "'}]}");
    }

    static TaskWrapper podsSharing(String claim, int replicas) {
        return pods(replicas).withPodSpec("{'resourceClaims': [{'name': 'e', 'resourceClaimName': '" + claim + "'}]}");
    }

    /** A job whose pods start one by one. */
    static JobWrapper elastic(String name, TaskWrapper task) {
        return JobWrapper.job(name, task.minAvailable(1));
    }

    /** What the queue's status shows of a resource. GPUs are in thousandths. */
    long allocated(String queue, String resource) {
        return cluster.queue(queue).allocated.getOrDefault(resource, 0L);
    }

    int running(String job) {
        return cluster.runningPods(job).size();
    }
}
