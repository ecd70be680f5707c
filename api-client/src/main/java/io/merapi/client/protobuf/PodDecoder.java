package io.merapi.client.protobuf;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.EphemeralContainer;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import io.fabric8.kubernetes.api.model.PodSchedulingGate;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.VolumeDevice;
import io.merapi.api.Times;
import io.merapi.api.WireValues;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of a pod that the services use, by their numbers in Kubernetes' generated.proto, and no others: code that
 * needs another field must add it here.
 */
public final class PodDecoder {
    private PodDecoder() {}

    public static Pod pod(ProtobufReader in) throws IOException {
        var pod = new Pod();
        pod.setMetadata(metadata(in.message(1)));
        pod.setSpec(spec(in.message(2), pod.isMarkedForDeletion()));
        pod.setStatus(status(in.message(3)));
        return pod;
    }

    private static ObjectMeta metadata(ProtobufReader in) throws IOException {
        var metadata = new ObjectMeta();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> metadata.setName(in.string());
                case 3 -> metadata.setNamespace(in.string());
                case 5 -> metadata.setUid(in.string());
                case 6 -> metadata.setResourceVersion(in.string());
                case 8 -> metadata.setCreationTimestamp(time(in.message()));
                case 9 -> metadata.setDeletionTimestamp(time(in.message()));
                case 10 -> metadata.setDeletionGracePeriodSeconds(in.varint());
                case 11 -> putText(metadata.getLabels(), in.message());
                case 12 -> putText(metadata.getAnnotations(), in.message());
                case 13 -> metadata.getOwnerReferences().add(owner(in.message()));
                case 14 -> metadata.getFinalizers().add(in.stringOrEmpty());
                default -> {}
            }
        }
        return metadata;
    }

    private static OwnerReference owner(ProtobufReader in) throws IOException {
        var owner = new OwnerReference();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> owner.setKind(in.string());
                case 3 -> owner.setName(in.string());
                case 4 -> owner.setUid(in.string());
                case 5 -> owner.setApiVersion(in.string());
                case 6 -> owner.setController(in.varint() != 0);
                case 7 -> owner.setBlockOwnerDeletion(in.varint() != 0);
                default -> {}
            }
        }
        return owner;
    }

    /** What a pod may write to matters only while it is being deleted, so the ordinary path does not pay for reading its mounts. */
    private static PodSpec spec(ProtobufReader in, boolean terminating) throws IOException {
        var spec = new PodSpec();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> PodVolumeDecoder.addIfRelevant(spec.getVolumes(), in.message(), terminating);
                case 2 -> spec.getContainers().add(container(in.message(), terminating));
                case 3 -> spec.setRestartPolicy(in.string());
                case 5 -> spec.setActiveDeadlineSeconds(in.varint());
                case 7 -> putText(spec.getNodeSelector(), in.message());
                case 10 -> spec.setNodeName(in.string());
                case 18 -> spec.setAffinity(PodAffinityDecoder.affinity(in.message()));
                case 19 -> spec.setSchedulerName(in.string());
                case 20 -> spec.getInitContainers().add(container(in.message(), terminating));
                case 22 -> spec.getTolerations().add(PodAffinityDecoder.toleration(in.message()));
                case 24 -> spec.setPriorityClassName(in.string());
                case 25 -> spec.setPriority((int) in.varint());
                case 31 -> spec.setPreemptionPolicy(in.string());
                case 32 -> putQuantity(spec.getOverhead(), in.message());
                case 33 -> spec.getTopologySpreadConstraints().add(PodAffinityDecoder.spread(in.message()));
                case 34 -> {
                    if (terminating) {
                        spec.getEphemeralContainers().add(ephemeralContainer(in.message()));
                    }
                }
                case 38 ->
                    spec.getSchedulingGates()
                            .add(new PodSchedulingGate(in.message().string(1)));
                case 39 -> spec.getResourceClaims().add(resourceClaim(in.message()));
                case 40 -> spec.setResources(resources(in.message()));
                default -> {}
            }
        }
        return spec;
    }

    private static PodResourceClaim resourceClaim(ProtobufReader in) throws IOException {
        var claim = new PodResourceClaim();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> claim.setName(in.string());
                case 3 -> claim.setResourceClaimName(in.string());
                case 4 -> claim.setResourceClaimTemplateName(in.string());
                default -> {}
            }
        }
        return claim;
    }

    /** Only its use of volumes. Its fields have the numbers of a container's. */
    private static EphemeralContainer ephemeralContainer(ProtobufReader in) throws IOException {
        Container common = container(in.message(1), true);
        var container = new EphemeralContainer();
        container.setVolumeMounts(common.getVolumeMounts());
        container.setVolumeDevices(common.getVolumeDevices());
        return container;
    }

    private static Container container(ProtobufReader in, boolean withMounts) throws IOException {
        var container = new Container();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> container.setName(in.string());
                case 2 -> container.setImage(in.string());
                case 6 -> container.getPorts().add(port(in.message()));
                case 8 -> container.setResources(resources(in.message()));
                case 9 -> {
                    if (withMounts) {
                        container.getVolumeMounts().add(PodVolumeDecoder.mount(in.message()));
                    }
                }
                case 21 -> {
                    if (withMounts) {
                        container
                                .getVolumeDevices()
                                .add(new VolumeDevice(null, in.message().string(1)));
                    }
                }
                case 24 -> container.setRestartPolicy(in.string());
                default -> {}
            }
        }
        return container;
    }

    private static ContainerPort port(ProtobufReader in) throws IOException {
        var port = new ContainerPort();
        while (in.next()) {
            switch (in.field()) {
                case 2 -> {
                    int hostPort = (int) in.varint();
                    port.setHostPort(hostPort == 0 ? null : hostPort);
                }
                case 4 -> port.setProtocol(in.string());
                case 5 -> port.setHostIP(in.string());
                default -> {}
            }
        }
        return port;
    }

    private static ResourceRequirements resources(ProtobufReader in) throws IOException {
        var resources = new ResourceRequirements();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> putQuantity(resources.getLimits(), in.message());
                case 2 -> putQuantity(resources.getRequests(), in.message());
                default -> {}
            }
        }
        return resources;
    }

    private static PodStatus status(ProtobufReader in) throws IOException {
        var status = new PodStatus();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> status.setPhase(in.string());
                case 2 -> status.getConditions().add(condition(in.message()));
                case 3 -> status.setMessage(in.string());
                case 4 -> status.setReason(in.string());
                case 8 -> status.getContainerStatuses().add(containerStatus(in.message()));
                case 10 -> status.getInitContainerStatuses().add(containerStatus(in.message()));
                case 15 -> status.getResourceClaimStatuses().add(resourceClaimStatus(in.message()));
                default -> {}
            }
        }
        return status;
    }

    private static PodResourceClaimStatus resourceClaimStatus(ProtobufReader in) throws IOException {
        return new PodResourceClaimStatus(in.string(1), in.seek(2) ? in.string() : null);
    }

    private static PodCondition condition(ProtobufReader in) throws IOException {
        var condition = new PodCondition();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> condition.setType(in.string());
                case 2 -> condition.setStatus(in.string());
                case 4 -> condition.setLastTransitionTime(time(in.message()));
                case 5 -> condition.setReason(in.string());
                case 6 -> condition.setMessage(in.string());
                default -> {}
            }
        }
        return condition;
    }

    private static ContainerStatus containerStatus(ProtobufReader in) throws IOException {
        var status = new ContainerStatus();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> status.setName(in.string());
                case 2 -> status.setState(containerState(in.message()));
                case 5 -> status.setRestartCount((int) in.varint());
                case 6 -> status.setImage(in.string());
                case 10 -> putQuantity(status.getAllocatedResources(), in.message());
                case 11 -> status.setResources(resources(in.message()));
                default -> {}
            }
        }
        return status;
    }

    private static ContainerState containerState(ProtobufReader in) throws IOException {
        var state = new ContainerState();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> state.setWaiting(waiting(in.message()));
                case 3 -> state.setTerminated(terminated(in.message()));
                default -> {}
            }
        }
        return state;
    }

    private static ContainerStateWaiting waiting(ProtobufReader in) throws IOException {
        var waiting = new ContainerStateWaiting();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> waiting.setReason(in.string());
                case 2 -> waiting.setMessage(in.string());
                default -> {}
            }
        }
        return waiting;
    }

    private static ContainerStateTerminated terminated(ProtobufReader in) throws IOException {
        var terminated = new ContainerStateTerminated();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> terminated.setExitCode((int) in.varint());
                case 3 -> terminated.setReason(in.string());
                case 6 -> terminated.setFinishedAt(time(in.message()));
                default -> {}
            }
        }
        return terminated;
    }

    private static @Nullable String time(ProtobufReader in) throws IOException {
        return in.seek(1) ? WireValues.formatTime(Times.ofEpochSecond(in.varint())) : null;
    }

    static void putText(Map<String, String> map, ProtobufReader entry) throws IOException {
        map.put(entry.string(1), entry.string(2));
    }

    private static void putQuantity(Map<String, Quantity> map, ProtobufReader entry) throws IOException {
        map.put(entry.string(1), new Quantity(entry.message(2).string(1)));
    }
}
