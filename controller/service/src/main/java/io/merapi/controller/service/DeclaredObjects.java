package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.bootstrap.DeclaredObject;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.Expectations;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the objects of one list. It never deletes one, since jobs may depend on it. */
final class DeclaredObjects implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DeclaredObjects.class);

    private final ApiServerClient server;
    private final Outbox outbox;
    private final Expectations<DeclaredObject> expectations = new Expectations<>();
    private final Map<String, String> applied = new HashMap<>();
    private final DeclaredObject.DeclaredKind declaredKind;
    private @Nullable Watch<?> watch;
    private ObjectRef configMap;
    private String text = "";
    private List<DeclaredObject> declared = List.of();
    private boolean listed;
    private boolean closed;

    DeclaredObjects(
            ApiServerClient server, Outbox outbox, DeclaredObject.DeclaredKind declaredKind, ObjectRef configMap) {
        this.declaredKind = declaredKind;
        this.server = server;
        this.outbox = outbox;
        this.configMap = configMap;
    }

    synchronized void declare(ObjectRef source, Map<String, String> files) {
        String latest = files.getOrDefault(declaredKind.file, "");
        configMap = source;
        if (closed || latest.equals(text)) {
            return;
        }
        text = latest;
        try {
            declared = DeclaredObject.parse(declaredKind, latest);
        } catch (IllegalArgumentException e) {
            warn(
                    kind() + "sRefused",
                    declaredKind.file + " is refused, and the last good one stays: " + e.getMessage());
            return;
        }
        expectations.resetBackoff();
        if (!declared.isEmpty() && watch == null) {
            watch = watchObjects();
        }
        plan();
    }

    private Watch<?> watchObjects() {
        return Watch.metadata(server, declaredKind.type, new WatchListener<>() {
            @Override
            public void changed(GenericKubernetesResource object) {
                see(
                        object.getMetadata().getName(),
                        WireValues.mapOrEmpty(object.getMetadata().getAnnotations())
                                .getOrDefault(Keys.DECLARED, ""));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable GenericKubernetesResource last) {
                see(ref.name(), null);
            }

            @Override
            public void listed() {
                sawAll();
            }
        });
    }

    private synchronized void see(String name, @Nullable String digest) {
        if (!Objects.equals(digest, digest == null ? applied.remove(name) : applied.put(name, digest))) {
            expectations.clear(name);
            plan();
        }
    }

    private synchronized void sawAll() {
        listed = true;
        plan();
    }

    private synchronized void plan() {
        if (!listed) {
            return;
        }
        Instant now = outbox.now();
        for (DeclaredObject object : DeclaredObject.toApply(declared, applied)) {
            if (expectations.allows(object, now)) {
                expectations.expect(object);
                outbox.send(
                        Lane.STATUS,
                        "declared-" + declaredKind,
                        object,
                        () -> Request.apply(
                                ApiPath.of(declaredKind.type, null, object.name()), "merapi-values", object.manifest()),
                        reply -> answered(object, reply));
            }
        }
    }

    private synchronized void answered(DeclaredObject object, Reply reply) {
        Instant now = outbox.now();
        expectations
                .onReply(object, Outcomes.ofCreation(reply), now)
                .ifPresent(trouble -> warn(
                        kind() + "NotApplied",
                        kind() + " " + object.name() + " cannot be applied, and will be tried again: " + trouble));
        expectations.retryAt(object.key()).ifPresent(at -> outbox.after(Duration.between(now, at), this::plan));
    }

    private String kind() {
        return HasMetadata.getKind(declaredKind.type);
    }

    private void warn(String reason, String message) {
        LOG.warn("ConfigMap {}: {}", configMap, message);
        outbox.record(ConfigMap.class, configMap, EventContent.warning(reason, message));
    }

    /** Tries again what the watch has not shown in time. */
    synchronized void sweep(Instant now) {
        if (!expectations.expire(now).isEmpty()) {
            Optional.ofNullable(watch).ifPresent(Watch::reconnect);
            plan();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        Optional.ofNullable(watch).ifPresent(Watch::close);
    }
}
