package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The devices of one assignment: those of the claims that its pod uses, and those that are held for it without a claim.
 * The latter are for a reservation, or for a pod that does not exist yet.
 */
public final class PodDevices {
    /** The assignment, as far as charging it needs to know it. */
    public interface Account {
        /** Null until the pod is bound. */
        @Nullable
        Instant boundAt();

        /** Replaces what it is charged for devices. */
        void setDeviceCharge(ResourceVector charge);
    }

    /** Devices that no claim has, and the requests that they were chosen for. */
    record Held(ResourceClaimFacts.ClaimSpec spec, List<AllocatedDevice> results) {}

    /** Of the pods that share a claim, the first in this order is charged. For bound pods it is the same after a restart. */
    static final Comparator<PodDevices> FIRST_BOUND_FIRST = Comparator.<PodDevices, Instant>comparing(
                    devices -> requireNonNullElse(devices.account.boundAt(), Instant.MAX))
            .thenComparing(devices -> devices.account.boundAt() == null ? "" : devices.pod.name())
            .thenComparingLong(devices -> devices.serial);

    final ObjectRef pod;
    final Account account;
    final long serial;
    List<ClaimName> claims;
    List<Held> held;

    /** False while a simulation has removed the assignment. */
    boolean counted;

    PodDevices(ObjectRef pod, List<ClaimName> claims, List<Held> held, Account account, long serial) {
        this.pod = pod;
        this.claims = claims;
        this.held = held;
        this.account = account;
        this.serial = serial;
    }

    /** Stands in for a claim in the record of what is taken. */
    ObjectRef heldKey() {
        return new ObjectRef("", "", Long.toString(serial));
    }
}
