package io.merapi.scheduler.cache;

import io.merapi.scheduler.prebind.dra.PodDevices;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Charges an assignment for devices. The charge can change while it is on its node, as when a shared claim passes to it. */
record DeviceAccount(Assignment assignment) implements PodDevices.Account {
    @Override
    public @Nullable Instant boundAt() {
        PodInfo pod = assignment.pod;
        return pod != null && assignment.state == Assignment.State.BOUND ? pod.boundAt() : null;
    }

    @Override
    public void setDeviceCharge(ResourceVector charge) {
        if (charge.equals(assignment.deviceCharge())) {
            return;
        }
        boolean onNode = assignment.node().assignments.contains(assignment);
        if (onNode) {
            AssignmentLedger.charge(assignment, -1);
        }
        assignment.setDeviceCharge(charge);
        if (onNode) {
            AssignmentLedger.charge(assignment, 1);
        }
    }
}
