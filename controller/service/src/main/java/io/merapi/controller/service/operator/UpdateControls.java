package io.merapi.controller.service.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Builds the result of a reconciliation. It never asks the Operator SDK for an update: all writes go through our own
 * lanes, which prioritise and limit them. fabric8 limits nothing
 * (https://github.com/fabric8io/kubernetes-client/issues/4678), and the SDK's filter of its own writes can swallow
 * another writer's change (https://github.com/operator-framework/java-operator-sdk/issues/3398). The filter was
 * reworked in SDK 5.4.0, but status writes could return to the SDK only if it also gave them a priority.
 */
public final class UpdateControls {
    private UpdateControls() {}

    /** With an empty time, the resource is reconciled again only on an event. */
    public static <P extends HasMetadata> UpdateControl<P> rescheduleAt(Optional<Instant> time) {
        UpdateControl<P> control = UpdateControl.noUpdate();
        // The delay is rounded up, so that the time has come when the reconciler runs.
        time.ifPresent(at -> control.rescheduleAfter(
                Math.max(0, Duration.between(Instant.now(), at).toMillis()) + 1));
        return control;
    }
}
