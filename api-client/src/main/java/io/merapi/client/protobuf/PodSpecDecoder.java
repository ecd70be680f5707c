package io.merapi.client.protobuf;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.merapi.api.Keys;
import io.merapi.api.pod.PartialContainer;
import io.merapi.api.pod.PartialContainer.PartialPort;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.pod.PartialVolume;
import io.merapi.api.pod.RequestsAndLimits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;

/** Decodes a pod's spec from protobuf. */
final class PodSpecDecoder {
    private PodSpecDecoder() {}

    static PartialPodSpec decode(ProtobufReader in) throws IOException {
        String schedulerName = "";
        String nodeName = "";
        String restartPolicy = "";
        Long activeDeadlineSeconds = null;
        String priorityClassName = "";
        Integer priority = null;
        String preemptionPolicy = "";
        var initContainers = new ArrayList<PartialContainer>();
        var containers = new ArrayList<PartialContainer>();
        RequestsAndLimits resources = RequestsAndLimits.NONE;
        var overhead = new LinkedHashMap<String, Quantity>();
        var nodeSelector = new LinkedHashMap<String, String>();
        Affinity affinity = null;
        var tolerations = new ArrayList<Toleration>();
        var spreadConstraints = new ArrayList<TopologySpreadConstraint>();
        var gates = new ArrayList<String>();
        var volumes = new ArrayList<PartialVolume>();
        var resourceClaims = new ArrayList<PodResourceClaim>();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> {
                    PartialVolume volume = PodVolumeDecoder.schedulingVolume(in.message());
                    if (volume != null) {
                        volumes.add(volume);
                    }
                }
                case 2 -> containers.add(container(in.message()));
                case 3 -> restartPolicy = in.string();
                case 5 -> activeDeadlineSeconds = in.varint();
                case 7 -> in.putStringEntry(nodeSelector);
                case 10 -> nodeName = in.string();
                case 18 -> affinity = PodAffinityDecoder.affinity(in.message());
                case 19 -> schedulerName = in.string();
                case 20 -> initContainers.add(container(in.message()));
                case 22 -> tolerations.add(PodAffinityDecoder.toleration(in.message()));
                case 24 -> priorityClassName = in.string();
                case 25 -> priority = (int) in.varint();
                case 31 -> preemptionPolicy = in.string();
                case 32 -> in.putQuantityEntry(overhead);
                case 33 -> spreadConstraints.add(PodAffinityDecoder.spread(in.message()));
                case 38 -> gates.add(in.message().string(1));
                case 39 -> resourceClaims.add(resourceClaim(in.message()));
                case 40 -> resources = resources(in.message());
                default -> {}
            }
        }
        return new PartialPodSpec(
                schedulerName,
                nodeName,
                restartPolicy,
                activeDeadlineSeconds,
                priorityClassName,
                priority,
                preemptionPolicy,
                initContainers,
                containers,
                resources,
                overhead,
                nodeSelector,
                affinity,
                tolerations,
                spreadConstraints,
                gates,
                volumes,
                resourceClaims);
    }

    private static PodResourceClaim resourceClaim(ProtobufReader in) throws IOException {
        var claim = new PodResourceClaim();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> claim.setName(in.stringOrNull());
                case 3 -> claim.setResourceClaimName(in.stringOrNull());
                case 4 -> claim.setResourceClaimTemplateName(in.stringOrNull());
                default -> {}
            }
        }
        return claim;
    }

    private static PartialContainer container(ProtobufReader in) throws IOException {
        String name = "";
        String image = "";
        String restartPolicy = "";
        String gpuMemoryBudget = "";
        var ports = new ArrayList<PartialPort>();
        RequestsAndLimits resources = RequestsAndLimits.NONE;
        while (in.next()) {
            switch (in.field()) {
                case 1 -> name = in.string();
                case 2 -> image = in.string();
                case 6 -> ports.add(port(in.message()));
                case 7 -> {
                    ProtobufReader variable = in.message();
                    if (variable.string(1).equals(Keys.GPU_MEMORY_VARIABLE)) {
                        gpuMemoryBudget = variable.string(2);
                    }
                }
                case 8 -> resources = resources(in.message());
                case 24 -> restartPolicy = in.string();
                default -> {}
            }
        }
        return new PartialContainer(name, image, restartPolicy, ports, resources, gpuMemoryBudget);
    }

    private static PartialPort port(ProtobufReader in) throws IOException {
        int hostPort = 0;
        String protocol = "";
        String hostIp = "";
        while (in.next()) {
            switch (in.field()) {
                case 2 -> hostPort = (int) in.varint();
                case 4 -> protocol = in.string();
                case 5 -> hostIp = in.string();
                default -> {}
            }
        }
        return new PartialPort(hostPort, protocol, hostIp);
    }

    static RequestsAndLimits resources(ProtobufReader in) throws IOException {
        var resources = new RequestsAndLimits(new LinkedHashMap<>(), new LinkedHashMap<>());
        while (in.next()) {
            switch (in.field()) {
                case 1 -> in.putQuantityEntry(resources.limits());
                case 2 -> in.putQuantityEntry(resources.requests());
                default -> {}
            }
        }
        return resources;
    }
}
