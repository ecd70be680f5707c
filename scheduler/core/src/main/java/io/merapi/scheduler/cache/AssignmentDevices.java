package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.prebind.dra.DeviceUsers;
import io.merapi.scheduler.resources.ResourceVector;

/** The part of {@link AssignmentLedger} that tells {@link DeviceUsers} of the assignments that have DRA devices. */
record AssignmentDevices(DeviceUsers users) {
    void track(Assignment assignment) {
        if (assignment.constraints.own().hasDeviceClaims()) {
            assignment.devices = users.track(
                    assignment.constraints.own().devices(), assignment.assumedClaims, new DeviceAccount(assignment));
        }
    }

    void inherit(Assignment replacement, Assignment lost) {
        if (lost.devices != null) {
            replacement.devices = users.trackReplacementOf(lost.devices, new DeviceAccount(replacement));
        }
    }

    void setCounted(Assignment assignment, boolean counted) {
        if (assignment.devices != null) {
            users.setCounted(assignment.devices, counted);
        }
    }

    /** Called when the pod has been seen bound, or its constraints have changed. */
    void update(Assignment assignment, PodResourceClaims claimsBefore) {
        if (!claimsBefore.equals(assignment.constraints.own().devices())) {
            setCounted(assignment, false);
            forget(assignment);
            assignment.devices = null;
            new DeviceAccount(assignment).setDeviceCharge(ResourceVector.NONE);
            track(assignment);
        }
        setCounted(assignment, true);
    }

    void keepWithoutClaims(Assignment assignment) {
        if (assignment.devices != null) {
            users.keepWithoutClaims(assignment.devices);
        }
    }

    void forget(Assignment assignment) {
        if (assignment.devices != null) {
            users.forget(assignment.devices);
        }
    }
}
