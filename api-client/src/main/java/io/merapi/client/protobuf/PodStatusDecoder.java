package io.merapi.client.protobuf;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.pod.PartialContainerStatus;
import io.merapi.api.pod.PartialContainerStatus.TerminatedState;
import io.merapi.api.pod.PartialContainerStatus.WaitingState;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.api.pod.PartialPodStatus.PartialCondition;
import io.merapi.api.pod.RequestsAndLimits;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/** Decodes a pod's status from protobuf. */
final class PodStatusDecoder {
    private PodStatusDecoder() {}

    static PartialPodStatus decode(ProtobufReader in) throws IOException {
        String phase = "";
        String reason = "";
        String message = "";
        var conditions = new ArrayList<PartialCondition>();
        var initContainers = new ArrayList<PartialContainerStatus>();
        var containers = new ArrayList<PartialContainerStatus>();
        var resourceClaims = new ArrayList<PodResourceClaimStatus>();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> phase = in.string();
                case 2 -> conditions.add(condition(in.message()));
                case 3 -> message = in.string();
                case 4 -> reason = in.string();
                case 8 -> containers.add(containerStatus(in.message()));
                case 10 -> initContainers.add(containerStatus(in.message()));
                case 15 -> resourceClaims.add(resourceClaimStatus(in.message()));
                default -> {}
            }
        }
        return new PartialPodStatus(phase, reason, message, conditions, initContainers, containers, resourceClaims);
    }

    private static PodResourceClaimStatus resourceClaimStatus(ProtobufReader in) throws IOException {
        return new PodResourceClaimStatus(in.string(1), in.seek(2) ? in.stringOrNull() : null);
    }

    private static PartialCondition condition(ProtobufReader in) throws IOException {
        String type = "";
        String status = "";
        String reason = "";
        String message = "";
        Instant lastTransitionTime = null;
        while (in.next()) {
            switch (in.field()) {
                case 1 -> type = in.string();
                case 2 -> status = in.string();
                case 4 -> lastTransitionTime = in.time();
                case 5 -> reason = in.string();
                case 6 -> message = in.string();
                default -> {}
            }
        }
        return new PartialCondition(type, status, reason, message, lastTransitionTime);
    }

    private static PartialContainerStatus containerStatus(ProtobufReader in) throws IOException {
        String name = "";
        String image = "";
        int restartCount = 0;
        WaitingState waiting = null;
        TerminatedState terminated = null;
        TerminatedState lastTerminated = null;
        Instant startedAt = null;
        var allocated = new LinkedHashMap<String, Quantity>();
        RequestsAndLimits resources = null;
        while (in.next()) {
            switch (in.field()) {
                case 1 -> name = in.string();
                case 2 -> {
                    ProtobufReader state = in.message();
                    while (state.next()) {
                        switch (state.field()) {
                            case 1 -> waiting = waiting(state.message());
                            case 2 -> startedAt = time(state.message(), 1);
                            case 3 -> {
                                ProtobufReader exit = state.message();
                                startedAt = time(exit.fromStart(), 5);
                                terminated = terminated(exit);
                            }
                            default -> {}
                        }
                    }
                }
                case 3 -> {
                    ProtobufReader lastState = in.message();
                    lastTerminated = lastState.seek(3) ? terminated(lastState.message()) : null;
                }
                case 5 -> restartCount = (int) in.varint();
                case 6 -> image = in.string();
                case 10 -> in.putQuantityEntry(allocated);
                case 11 -> resources = PodSpecDecoder.resources(in.message());
                default -> {}
            }
        }
        return new PartialContainerStatus(
                name, image, restartCount, waiting, terminated, lastTerminated, startedAt, allocated, resources);
    }

    private static @Nullable Instant time(ProtobufReader in, int field) throws IOException {
        return in.seek(field) ? in.time() : null;
    }

    private static WaitingState waiting(ProtobufReader in) throws IOException {
        String reason = "";
        String message = "";
        while (in.next()) {
            switch (in.field()) {
                case 1 -> reason = in.string();
                case 2 -> message = in.string();
                default -> {}
            }
        }
        return new WaitingState(reason, message);
    }

    private static TerminatedState terminated(ProtobufReader in) throws IOException {
        int exitCode = 0;
        String reason = "";
        Instant finishedAt = Instant.EPOCH;
        while (in.next()) {
            switch (in.field()) {
                case 1 -> exitCode = (int) in.varint();
                case 3 -> reason = in.string();
                case 6 -> finishedAt = requireNonNullElse(in.time(), Instant.EPOCH);
                default -> {}
            }
        }
        return new TerminatedState(exitCode, reason, finishedAt);
    }
}
