package io.merapi.client;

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
import io.merapi.api.Wire;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of a pod that the services use, by their numbers in Kubernetes' generated.proto, and no others: code that
 * needs another field must add it here.
 */
final class PodReader {
    private PodReader() {}

    static Pod pod(Protobuf in) throws IOException {
        var pod = new Pod();
        pod.setMetadata(metadata(in.message(1)));
        pod.setSpec(spec(in.message(2), pod.isMarkedForDeletion()));
        pod.setStatus(status(in.message(3)));
        return pod;
    }

    private static ObjectMeta metadata(Protobuf in) throws IOException {
        var metadata = new ObjectMeta();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> metadata.setName(in.text());
                case 3 -> metadata.setNamespace(in.text());
                case 5 -> metadata.setUid(in.text());
                case 6 -> metadata.setResourceVersion(in.text());
                case 8 -> metadata.setCreationTimestamp(time(in.message()));
                case 9 -> metadata.setDeletionTimestamp(time(in.message()));
                case 10 -> metadata.setDeletionGracePeriodSeconds(in.number());
                case 11 -> putText(metadata.getLabels(), in.message());
                case 12 -> putText(metadata.getAnnotations(), in.message());
                case 13 -> metadata.getOwnerReferences().add(owner(in.message()));
                case 14 -> metadata.getFinalizers().add(in.exactText());
                default -> {}
            }
        }
        return metadata;
    }

    private static OwnerReference owner(Protobuf in) throws IOException {
        var owner = new OwnerReference();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> owner.setKind(in.text());
                case 3 -> owner.setName(in.text());
                case 4 -> owner.setUid(in.text());
                case 5 -> owner.setApiVersion(in.text());
                case 6 -> owner.setController(in.number() != 0);
                case 7 -> owner.setBlockOwnerDeletion(in.number() != 0);
                default -> {}
            }
        }
        return owner;
    }

    /** What a pod may write to matters only while it is being deleted, so the ordinary path does not pay for reading its mounts. */
    private static PodSpec spec(Protobuf in, boolean terminating) throws IOException {
        var spec = new PodSpec();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> VolumeReader.addIfRelevant(spec.getVolumes(), in.message(), terminating);
                case 2 -> spec.getContainers().add(container(in.message(), terminating));
                case 3 -> spec.setRestartPolicy(in.text());
                case 5 -> spec.setActiveDeadlineSeconds(in.number());
                case 7 -> putText(spec.getNodeSelector(), in.message());
                case 10 -> spec.setNodeName(in.text());
                case 18 -> spec.setAffinity(PlacementReader.affinity(in.message()));
                case 19 -> spec.setSchedulerName(in.text());
                case 20 -> spec.getInitContainers().add(container(in.message(), terminating));
                case 22 -> spec.getTolerations().add(PlacementReader.toleration(in.message()));
                case 24 -> spec.setPriorityClassName(in.text());
                case 25 -> spec.setPriority((int) in.number());
                case 31 -> spec.setPreemptionPolicy(in.text());
                case 32 -> putQuantity(spec.getOverhead(), in.message());
                case 33 -> spec.getTopologySpreadConstraints().add(PlacementReader.spread(in.message()));
                case 34 -> {
                    if (terminating) {
                        spec.getEphemeralContainers().add(ephemeralContainer(in.message()));
                    }
                }
                case 38 ->
                    spec.getSchedulingGates()
                            .add(new PodSchedulingGate(in.message().text(1)));
                case 39 -> spec.getResourceClaims().add(resourceClaim(in.message()));
                case 40 -> spec.setResources(resources(in.message()));
                default -> {}
            }
        }
        return spec;
    }

    private static PodResourceClaim resourceClaim(Protobuf in) throws IOException {
        var claim = new PodResourceClaim();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> claim.setName(in.text());
                case 3 -> claim.setResourceClaimName(in.text());
                case 4 -> claim.setResourceClaimTemplateName(in.text());
                default -> {}
            }
        }
        return claim;
    }

    /** Only its use of volumes. Its fields have the numbers of a container's. */
    private static EphemeralContainer ephemeralContainer(Protobuf in) throws IOException {
        Container common = container(in.message(1), true);
        var container = new EphemeralContainer();
        container.setVolumeMounts(common.getVolumeMounts());
        container.setVolumeDevices(common.getVolumeDevices());
        return container;
    }

    private static Container container(Protobuf in, boolean withMounts) throws IOException {
        var container = new Container();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> container.setName(in.text());
                case 2 -> container.setImage(in.text());
                case 6 -> container.getPorts().add(port(in.message()));
                case 8 -> container.setResources(resources(in.message()));
                case 9 -> {
                    if (withMounts) {
                        container.getVolumeMounts().add(VolumeReader.mount(in.message()));
                    }
                }
                case 21 -> {
                    if (withMounts) {
                        container
                                .getVolumeDevices()
                                .add(new VolumeDevice(null, in.message().text(1)));
                    }
                }
                case 24 -> container.setRestartPolicy(in.text());
                default -> {}
            }
        }
        return container;
    }

    private static ContainerPort port(Protobuf in) throws IOException {
        var port = new ContainerPort();
        while (in.next()) {
            switch (in.field()) {
                case 2 -> {
                    int hostPort = (int) in.number();
                    port.setHostPort(hostPort == 0 ? null : hostPort);
                }
                case 4 -> port.setProtocol(in.text());
                case 5 -> port.setHostIP(in.text());
                default -> {}
            }
        }
        return port;
    }

    private static ResourceRequirements resources(Protobuf in) throws IOException {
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

    private static PodStatus status(Protobuf in) throws IOException {
        var status = new PodStatus();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> status.setPhase(in.text());
                case 2 -> status.getConditions().add(condition(in.message()));
                case 3 -> status.setMessage(in.text());
                case 4 -> status.setReason(in.text());
                case 8 -> status.getContainerStatuses().add(containerStatus(in.message()));
                case 10 -> status.getInitContainerStatuses().add(containerStatus(in.message()));
                case 15 -> status.getResourceClaimStatuses().add(resourceClaimStatus(in.message()));
                default -> {}
            }
        }
        return status;
    }

    private static PodResourceClaimStatus resourceClaimStatus(Protobuf in) throws IOException {
        return new PodResourceClaimStatus(in.text(1), in.seek(2) ? in.text() : null);
    }

    private static PodCondition condition(Protobuf in) throws IOException {
        var condition = new PodCondition();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> condition.setType(in.text());
                case 2 -> condition.setStatus(in.text());
                case 4 -> condition.setLastTransitionTime(time(in.message()));
                case 5 -> condition.setReason(in.text());
                case 6 -> condition.setMessage(in.text());
                default -> {}
            }
        }
        return condition;
    }

    private static ContainerStatus containerStatus(Protobuf in) throws IOException {
        var status = new ContainerStatus();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> status.setName(in.text());
                case 2 -> status.setState(containerState(in.message()));
                case 5 -> status.setRestartCount((int) in.number());
                case 6 -> status.setImage(in.text());
                case 10 -> putQuantity(status.getAllocatedResources(), in.message());
                case 11 -> status.setResources(resources(in.message()));
                default -> {}
            }
        }
        return status;
    }

    private static ContainerState containerState(Protobuf in) throws IOException {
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

    private static ContainerStateWaiting waiting(Protobuf in) throws IOException {
        var waiting = new ContainerStateWaiting();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> waiting.setReason(in.text());
                case 2 -> waiting.setMessage(in.text());
                default -> {}
            }
        }
        return waiting;
    }

    private static ContainerStateTerminated terminated(Protobuf in) throws IOException {
        var terminated = new ContainerStateTerminated();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> terminated.setExitCode((int) in.number());
                case 3 -> terminated.setReason(in.text());
                case 6 -> terminated.setFinishedAt(time(in.message()));
                default -> {}
            }
        }
        return terminated;
    }

    private static @Nullable String time(Protobuf in) throws IOException {
        return in.seek(1) ? Wire.time(Times.ofEpochSecond(in.number())) : null;
    }

    static void putText(Map<String, String> map, Protobuf entry) throws IOException {
        map.put(entry.text(1), entry.text(2));
    }

    private static void putQuantity(Map<String, Quantity> map, Protobuf entry) throws IOException {
        map.put(entry.text(1), new Quantity(entry.message(2).text(1)));
    }
}
