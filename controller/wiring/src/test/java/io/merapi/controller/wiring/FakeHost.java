package io.merapi.controller.wiring;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.WatchSpec;
import io.merapi.client.write.Write;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.core.write.PlannedWrite;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.runtime.FakePrimaryCache;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.write.WriteSender;
import io.merapi.controller.wiring.write.WriteSink;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.Executor;

/** Hosts a {@link ControllerWiring} on a manual clock. It holds every write until the test replies to it. */
final class FakeHost implements ControllerClock, WriteSink, PrimaryCache.Factory {
    private record ScheduledTask(Instant at, Runnable task) {}

    final List<Write> writes = new ArrayList<>();
    final List<String> events = new ArrayList<>();

    final List<Throwable> loggedFailures = new ArrayList<>();
    final List<WatchSpec<?>> startedWatches = new ArrayList<>();
    final WriteSender sender = new WriteSender(this, () -> true, this);

    private final Map<Class<?>, FakePrimaryCache<?>> caches = new HashMap<>();
    private final PriorityQueue<ScheduledTask> tasks = new PriorityQueue<>(Comparator.comparing(ScheduledTask::at));
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");

    ControllerWiring newWiring(ControllerObserver observer) {
        return new ControllerWiring(
                new ControllerSettings(Set.of("volcano"), true, "merapi-system", "config"),
                new ControllerEnvironment(
                        this, () -> true, this, this, startedWatches::add, observer, () -> new SshKeyPair("", "")));
    }

    static <T> T read(Class<T> kind, String singleQuoted) {
        try {
            return Json.MAPPER.readValue(singleQuoted.replace('\'', '"'), kind);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Reads the resource, and puts it in its cache. */
    <P extends HasMetadata> P cache(Class<P> kind, String singleQuoted) {
        P resource = read(kind, singleQuoted);
        of(kind).put(resource);
        return resource;
    }

    /** Delivers the object as its kind's watch would. */
    void deliver(List<WatchSpec<?>> watches, Class<? extends HasMetadata> kind, String singleQuoted) {
        watches.stream().filter(watch -> watch.kind() == kind).forEach(watch -> deliver(watch, singleQuoted));
    }

    private static <T> void deliver(WatchSpec<T> watch, String singleQuoted) {
        watch.listener().changed(read(watch.objectType(), singleQuoted));
    }

    void replyToAll(int status) {
        writes.forEach(
                write -> write.onReply().accept(new Reply(status, "{\"metadata\": {\"resourceVersion\": \"100\"}}")));
        writes.clear();
        advance(Duration.ZERO);
    }

    List<Request> requests() {
        return writes.stream().map(write -> write.request().get()).toList();
    }

    void advance(Duration time) {
        Instant end = now.plus(time);
        while (!tasks.isEmpty() && !tasks.element().at().isAfter(end)) {
            ScheduledTask next = tasks.remove();
            now = next.at();
            next.task().run();
        }
        now = end;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <P extends HasMetadata> FakePrimaryCache<P> of(Class<P> kind) {
        return (FakePrimaryCache<P>) caches.computeIfAbsent(kind, _ -> new FakePrimaryCache<>());
    }

    @Override
    public void submit(PlannedWrite action, Write write) {
        writes.add(write);
    }

    @Override
    public void submitEvent(Write event) {
        events.add(event.request().get().body());
    }

    @Override
    public boolean cancel(String key) {

        return writes.removeIf(write -> write.key().equals(key));
    }

    @Override
    public Instant now() {
        return now;
    }

    @Override
    public long nanoTime() {
        return 0;
    }

    @Override
    public void after(Duration delay, Runnable task) {
        tasks.add(new ScheduledTask(now.plus(delay), task));
    }

    @Override
    public Executor slow() {
        return Runnable::run;
    }

    @Override
    public void logFailure(String message, Throwable cause) {
        loggedFailures.add(cause);
    }
}
