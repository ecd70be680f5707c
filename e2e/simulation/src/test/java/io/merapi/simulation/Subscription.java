package io.merapi.simulation;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** One watch of one kind: in order, but late, repeated or listed anew, and in no order with any other kind. */
final class Subscription {

    enum News {
        CHANGED,
        DELETED,
        /** A new list lacks it. The object is as it was last shown. */
        MISSING
    }

    interface Listener {
        void hear(ObjectView object, News news);
    }

    private final SimulatedCluster cluster;
    private final Class<?> kind;
    private final Listener listener;
    private final Consumer<RecordedObjects.ObjectChange> observer = this::queue;
    private final Deque<RecordedObjects.ObjectChange> behind = new ArrayDeque<>();
    private final Map<String, ObjectView> shown = new TreeMap<>();
    private boolean due;

    Subscription(SimulatedCluster cluster, Class<?> kind, Listener listener) {
        this.cluster = cluster;
        this.kind = kind;
        this.listener = listener;
        cluster.store().observe(observer);
        list();
    }

    void close() {
        cluster.store().stopObserving(observer);
        behind.clear();
    }

    void catchUp() {
        while (!behind.isEmpty()) {
            show(behind.remove());
        }
    }

    private void queue(RecordedObjects.ObjectChange objectChange) {
        if (objectChange.object().kind == kind) {
            behind.add(objectChange);
            schedule();
        }
    }

    private void schedule() {
        if (!due && !behind.isEmpty()) {
            due = true;
            cluster.clock()
                    .after(
                            cluster.random().injects(Fault.LATE_EVENT)
                                    ? cluster.random().seconds(0, 25)
                                    : cluster.random().millis(0, 10),
                            this::deliver);
        }
    }

    private void deliver() {
        due = false;
        if (behind.isEmpty()) {
            return;
        }
        if (cluster.random().injects(Fault.RELIST)) {
            list();
            return;
        }
        RecordedObjects.ObjectChange objectChange = behind.remove();
        show(objectChange);
        if (cluster.random().injects(Fault.REPEATED_EVENT)) {
            show(objectChange);
        }
        schedule();
    }

    private void show(RecordedObjects.ObjectChange objectChange) {
        shown.compute(objectChange.object().name, (_, _) -> objectChange.gone() ? null : objectChange.object());
        listener.hear(objectChange.object(), objectChange.gone() ? News.DELETED : News.CHANGED);
    }

    private void list() {
        behind.clear();
        var unlisted = new TreeMap<>(shown);
        shown.clear();
        for (ObjectView object : cluster.store().all(kind)) {
            ObjectView before = unlisted.remove(object.name);
            if (before != null && !before.uid.equals(object.uid)) {
                listener.hear(before, News.MISSING);
            }
            shown.put(object.name, object);
            listener.hear(object, News.CHANGED);
        }
        unlisted.values().forEach(object -> listener.hear(object, News.MISSING));
    }
}
