package io.merapi.controller.service.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the reconciler of a kind whose CRD may be missing, for as long as the CRD exists. By design, an Operator fails
 * to start if any of its kinds is missing: https://github.com/operator-framework/java-operator-sdk/issues/315. So each
 * such kind has an Operator of its own. They can share one if the SDK comes to start and stop single controllers as
 * their CRDs come and go.
 */
public final class OptionalCrdOperator implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OptionalCrdOperator.class);

    private final ReconcilerRegistration<?> reconciler;
    private final RestartableOperator operator;
    private final String plural;
    private boolean running;
    private int failedStarts;

    public OptionalCrdOperator(InformerClientFactory clients, ReconcilerRegistration<?> reconciler) {
        this.reconciler = reconciler;
        // The controllers of these kinds reconcile under one lock, so a second thread would only wait.
        this.operator = new RestartableOperator(clients, 1, List.of(reconciler));
        this.plural = HasMetadata.getPlural(reconciler.controller().kind());
    }

    /** Starts, stops or restarts the Operator as needed. One thread calls it about once a second. */
    public void supervise(Instant now) {
        switch (reconciler.events().watchdog().crdState()) {
            case UNKNOWN -> {}
            case NOT_SERVED -> {
                close();
                // Without the CRD there are no such resources, so the empty cache is complete.
                reconciler.controller().onCacheSynced(true);
            }
            case SERVED -> {
                if (running) {
                    operator.check(now).ifPresent(reason -> {
                        LOG.warn("Starting the reconciler of {} afresh, because {}", plural, reason);
                        start();
                    });
                } else {
                    start();
                }
            }
        }
    }

    private void start() {
        running = false;
        try {
            operator.restart();
            running = true;
            failedStarts = 0;
        } catch (RuntimeException e) {
            failedStarts++;
            // Logs the 1st, 2nd, 4th, 8th failure and so on.
            if (Integer.bitCount(failedStarts) == 1) {
                LOG.warn("Cannot start the reconciler of {}, and will keep trying", plural, e);
            }
        }
    }

    @Override
    public void close() {
        running = false;
        operator.close();
    }
}
