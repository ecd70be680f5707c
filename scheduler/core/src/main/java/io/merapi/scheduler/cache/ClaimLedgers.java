package io.merapi.scheduler.cache;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.prebind.ClaimUsage;
import io.merapi.scheduler.prebind.dra.DeviceLedger;
import io.merapi.scheduler.prebind.dra.DeviceUsers;
import io.merapi.scheduler.prebind.dra.ExtendedResourceClasses;
import io.merapi.scheduler.prebind.volumes.VolumeLedger;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts each question about a pod's claims to both the volume ledger and the device ledger. */
public final class ClaimLedgers {
    private record LedgerRequest<N>(ClaimLedger<?, N> ledger, N needs) {
        ClaimLedger.@Nullable ClaimProblem claimProblem() {
            return ledger.claimProblem(needs);
        }

        @Nullable
        String filterReason(NodeFacts node) {
            return ledger.filterReason(needs, node);
        }

        ClaimUsage count(String node) {
            return ledger.countBound(needs, node);
        }
    }

    final VolumeLedger volumes = new VolumeLedger();
    final DeviceLedger devices;
    private final ExtendedResourceClasses extendedResources = new ExtendedResourceClasses();

    private final List<ClaimWrite> undoWrites = new ArrayList<>();
    private Set<ClaimWrite> cleaningUp = Set.of();

    ClaimLedgers(DeviceLedger devices) {
        this.devices = devices;
    }

    public ExtendedResourceClasses extendedResources() {
        return extendedResources;
    }

    public ClaimLedger.@Nullable ClaimProblem claimProblem(PodConstraints podConstraints) {
        return requests(podConstraints).stream()
                .flatMap(ledgerRequest -> Stream.ofNullable(ledgerRequest.claimProblem()))
                .findFirst()
                .orElse(null);
    }

    public @Nullable String filterReason(PodConstraints podConstraints, NodeFacts node) {
        for (LedgerRequest<?> ledgerRequest : requests(podConstraints)) {
            String exclusion = ledgerRequest.filterReason(node);
            if (exclusion != null) {
                return exclusion;
            }
        }
        return null;
    }

    public double score(PodConstraints podConstraints, NodeFacts node, int volumeWeight, int deviceWeight) {
        return (podConstraints.volumes().equals(PodVolumes.NONE)
                        ? 0
                        : volumeWeight * volumes.score(podConstraints.volumes(), node))
                + (podConstraints.devices().equals(PodResourceClaims.NONE)
                        ? 0
                        : deviceWeight * devices.score(podConstraints.devices(), node));
    }

    /**
     * The writes that undo claim writes for assignments that have been released. Each is returned once. If a new
     * assignment has taken over the same claim, the write waits until that one ends too. It names a resourceVersion, so
     * it does nothing if the claim has changed since.
     */
    public List<ClaimWrite> takeUndoWrites() {
        List<ClaimWrite> cleanUps = devices.cleanupWrites();
        List<ClaimWrite> due = Stream.concat(undoWrites.stream(), cleanUps.stream())
                .filter(write -> !volumes.isAssumed(write.object()) && !cleaningUp.contains(write))
                .distinct()
                .toList();
        undoWrites.removeIf(write -> !volumes.isAssumed(write.object()));
        cleaningUp = Set.copyOf(cleanUps);
        return due;
    }

    /** For a node that passes the filter: whether the pod can have devices there whose charge is allowed. */
    public boolean devicesFitWithin(PodConstraints podConstraints, NodeFacts node, Predicate<ResourceVector> allowed) {
        return devices.fitsWithin(podConstraints.devices(), node, allowed);
    }

    public ResourceVector deviceChargeOn(PodConstraints podConstraints, NodeFacts node) {
        return devices.chargeOn(podConstraints.devices(), node);
    }

    /** The devices that the assignment's pod uses, including those of shared claims that another pod is charged for. */
    public ResourceVector devicesUsedBy(Assignment assignment) {
        return assignment.devices == null
                ? ResourceVector.NONE
                : devices.users().usedBy(assignment.devices);
    }

    /** See {@link DeviceUsers#simulateDeallocation}. */
    public DeviceUsers.Undo simulateDeallocation(Stream<PodSetKey> toPlace) {
        return devices.users()
                .simulateDeallocation(
                        toPlace.map(podSetKey -> podSetKey.constraints().own().devices()));
    }

    List<AssumedClaims> take(PodConstraints podConstraints, NodeFacts node, Predicate<ResourceVector> deviceLimit) {
        List<AssumedClaims> taken = new ArrayList<>(2);
        if (!podConstraints.volumes().equals(PodVolumes.NONE)) {
            taken.add(volumes.assume(podConstraints.volumes(), node));
        }
        if (podConstraints.hasDeviceClaims()) {
            taken.add(devices.assume(podConstraints.devices(), node, deviceLimit));
        }
        return taken;
    }

    List<ClaimUsage> count(PodConstraints podConstraints, String node) {
        return requests(podConstraints).stream()
                .map(ledgerRequest -> ledgerRequest.count(node))
                .toList();
    }

    void undo(AssumedClaims assumedClaims, ObjectRef pod) {
        undoWrites.addAll(assumedClaims.rollbackWrites(pod));
    }

    private List<LedgerRequest<?>> requests(PodConstraints podConstraints) {
        List<LedgerRequest<?>> accounts = new ArrayList<>(2);
        if (!podConstraints.volumes().equals(PodVolumes.NONE)) {
            accounts.add(new LedgerRequest<>(volumes, podConstraints.volumes()));
        }
        if (!podConstraints.devices().equals(PodResourceClaims.NONE)) {
            accounts.add(new LedgerRequest<>(devices, podConstraints.devices()));
        }
        return accounts;
    }
}
