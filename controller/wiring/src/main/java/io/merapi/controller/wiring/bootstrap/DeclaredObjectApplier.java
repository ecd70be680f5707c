package io.merapi.controller.wiring.bootstrap;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.bootstrap.DeclaredObject;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.write.PlanLog;
import io.merapi.controller.wiring.write.WriteOutcomes;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Applies the declared objects of one kind. It never deletes one that leaves the list, because jobs may depend on it.
 */
final class DeclaredObjectApplier {
    private static final ObjectLog LOG = ObjectLog.of(DeclaredObjectApplier.class, "ConfigMap");

    private final DeclaredObject.DeclaredKind kind;
    private final Consumer<WatchSpec<?>> startWatch;
    private final WriteSender writes;
    private final ControllerClock tasks;
    private final Expectations<DeclaredObject> expectations = new Expectations<>();

    /** For each object that exists, the digest of the entry that was last applied to it, or an empty string. */
    private final Map<String, String> appliedDigests = new HashMap<>();

    private ObjectRef configMap;
    private String text = "";
    private List<DeclaredObject> declared = List.of();
    private boolean watching;
    private boolean synced;

    DeclaredObjectApplier(
            DeclaredObject.DeclaredKind kind,
            ObjectRef configMap,
            Consumer<WatchSpec<?>> startWatch,
            WriteSender writes,
            ControllerClock tasks) {
        this.kind = kind;
        this.configMap = configMap;
        this.startWatch = startWatch;
        this.writes = writes;
        this.tasks = tasks;
    }

    synchronized void configMapChanged(ObjectRef ref, Map<String, String> files) {
        String latest = files.getOrDefault(kind.file, "");
        configMap = ref;
        if (latest.equals(text)) {
            return;
        }
        text = latest;
        try {
            declared = DeclaredObject.parse(kind, latest);
        } catch (IllegalArgumentException e) {
            warn(kind.refusedReason(), kind.file + " is refused, and the last good one stays: " + e.getMessage());
            return;
        }
        expectations.resetBackoff();
        if (!declared.isEmpty() && !watching) {
            watching = true;
            // Without the CRD the writes are still tried, so that an event says that they failed.
            startWatch.accept(existingObjectsWatch().asOptional());
        }
        reconcile();
    }

    private WatchSpec<?> existingObjectsWatch() {
        return WatchSpec.metadata(kind.type, new WatchListener<>() {
            @Override
            public void changed(GenericKubernetesResource object) {
                ObjectMeta metadata = object.getMetadata();
                objectChanged(
                        metadata.getName(),
                        WireValues.mapOrEmpty(metadata.getAnnotations()).getOrDefault(Keys.DECLARED, ""));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable GenericKubernetesResource last) {
                objectChanged(ref.name(), null);
            }

            @Override
            public void listed() {
                markSynced();
            }
        });
    }

    /** {@code digest} is null if the object was deleted. */
    private synchronized void objectChanged(String name, @Nullable String digest) {
        if (!Objects.equals(digest, digest == null ? appliedDigests.remove(name) : appliedDigests.put(name, digest))) {
            expectations.clear(name);
            reconcile();
        }
    }

    private synchronized void markSynced() {
        synced = true;
        reconcile();
    }

    private synchronized void reconcile() {
        if (!synced) {
            return;
        }
        Instant now = tasks.now();
        for (DeclaredObject object : DeclaredObject.toApply(declared, appliedDigests)) {
            if (expectations.allows(object, now)) {
                PlanLog.debug(LOG, configMap, object);
                expectations.expect(object);
                writes.send(
                        Lane.STATUS,
                        "declared-" + kind,
                        object,
                        () -> Request.apply(
                                ApiPath.of(kind.type, null, object.name()), "merapi-values", object.manifest()),
                        reply -> onReply(object, reply));
            }
        }
    }

    private synchronized void onReply(DeclaredObject object, Reply reply) {
        Instant now = tasks.now();
        expectations
                .onReply(object, WriteOutcomes.ofCreation(reply), now)
                .ifPresent(failure -> warn(
                        kindName() + "NotApplied",
                        kindName() + " " + object.name() + " cannot be applied, and will be tried again: "
                                + (reply.notFound() ? missingCrd() : failure)));
        expectations.retryAt(object.key()).ifPresent(at -> tasks.after(Duration.between(now, at), this::reconcile));
    }

    /** An apply creates an object that does not exist, so a 404 can only mean this. */
    private String missingCrd() {
        return "the CRD " + HasMetadata.getFullResourceName(kind.type) + " is missing";
    }

    private String kindName() {
        return HasMetadata.getKind(kind.type);
    }

    private void warn(String reason, String message) {
        LOG.warn(configMap, message);
        writes.recordEvent(ConfigMap.class, configMap, EventContent.warning(reason, message));
    }

    /** Applies again each object whose write was not seen back in time, and returns true if there was one. */
    synchronized boolean sweep(Instant now) {
        boolean overdue = !expectations.expire(now).isEmpty();
        if (overdue) {
            reconcile();
        }
        return overdue;
    }
}
