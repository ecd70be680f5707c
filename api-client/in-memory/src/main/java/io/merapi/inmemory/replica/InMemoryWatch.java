package io.merapi.inmemory.replica;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * One replica's list and watch of one kind. As in Kubernetes, the events of a kind arrive in order, but in no order
 * with those of other kinds. The cluster's {@link Faults} can make them late or repeat them, or have the kind listed
 * again.
 */
public final class InMemoryWatch {
    /** Receives the objects of an {@link InMemoryWatch} before they are decoded. */
    interface Handler {
        void changed(StoredObject object);

        /**
         * Unless {@code isFinalState}, the object was missing from a new list, and this is the last version that was
         * delivered.
         */
        void deleted(StoredObject object, boolean isFinalState);
    }

    private record PendingEvent(StoredObject object, boolean deleted) {}

    private final ControlPlane cluster;
    private final Class<? extends HasMetadata> kind;
    private final Handler handler;
    private final Consumer<StoreEvent> observer = this::observe;
    private final Deque<PendingEvent> backlog = new ArrayDeque<>();
    private Map<String, StoredObject> delivered = new HashMap<>();
    private boolean deliveryScheduled;
    private boolean paused;

    InMemoryWatch(ControlPlane cluster, Class<? extends HasMetadata> kind, Handler handler) {
        this.cluster = cluster;
        this.kind = kind;
        this.handler = handler;
    }

    /** Delivers the first list before it returns, without the objects that are not {@code listed}. */
    void start(Predicate<StoredObject> listed) {
        cluster.store().observe(observer);
        list(listed);
    }

    void close() {
        cluster.store().stopObserving(observer);
        backlog.clear();
    }

    Class<? extends HasMetadata> kind() {
        return kind;
    }

    /** Until {@link #resume}, events are delivered only by {@link #deliver}. */
    public void pause() {
        paused = true;
    }

    public void resume() {
        paused = false;
        scheduleDelivery();
    }

    /** How many events wait to be delivered. */
    public int backlog() {
        return backlog.size();
    }

    /** Delivers up to this many of the waiting events now. */
    public void deliver(int count) {
        for (int left = count; left > 0 && !backlog.isEmpty(); left--) {
            handle(backlog.remove());
        }
    }

    void catchUp() {
        deliver(Integer.MAX_VALUE);
    }

    /** Queues the present version of an object that the first list left out, unless it has been delivered since. */
    void reveal(StoredObject object) {
        if (!delivered.containsKey(object.key())) {
            enqueue(new PendingEvent(object, false));
        }
    }

    private void observe(StoreEvent event) {
        if (event.object().kind() == kind) {
            enqueue(new PendingEvent(event.object(), event.deleted()));
        }
    }

    private void enqueue(PendingEvent event) {
        backlog.add(event);
        scheduleDelivery();
    }

    private void scheduleDelivery() {
        if (!deliveryScheduled && !paused && !backlog.isEmpty()) {
            deliveryScheduled = true;
            cluster.clock()
                    .after(TaskKind.WATCH_EVENT, cluster.faults().delay(TaskKind.WATCH_EVENT), this::deliverNext);
        }
    }

    private void deliverNext() {
        deliveryScheduled = false;
        if (paused || backlog.isEmpty()) {
            return;
        }
        if (cluster.faults().relistsWatch()) {
            list(_ -> true);
            return;
        }
        PendingEvent event = backlog.remove();
        handle(event);
        if (cluster.faults().repeatsWatchEvent()) {
            handle(event);
        }
        scheduleDelivery();
    }

    private void handle(PendingEvent event) {
        StoredObject object = event.object();
        if (event.deleted()) {
            delivered.remove(object.key());
            handler.deleted(object, true);
        } else {
            delivered.put(object.key(), object);
            handler.changed(object);
        }
    }

    private void list(Predicate<StoredObject> listed) {
        backlog.clear();
        Map<String, StoredObject> missing = new TreeMap<>(delivered);
        delivered = new HashMap<>();
        for (StoredObject object : cluster.store().all(kind)) {
            if (listed.test(object)) {
                StoredObject known = missing.remove(object.key());
                if (known != null && !known.uid().equals(object.uid())) {
                    handler.deleted(known, false);
                }
                handle(new PendingEvent(object, false));
            }
        }
        missing.values().forEach(object -> handler.deleted(object, false));
    }
}
