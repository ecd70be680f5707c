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
        void hear(Stored object, News news);
    }

    private final World world;
    private final Class<?> kind;
    private final Listener listener;
    private final Consumer<Store.Event> observer = this::queue;
    private final Deque<Store.Event> behind = new ArrayDeque<>();
    private final Map<String, Stored> shown = new TreeMap<>();
    private boolean due;

    Subscription(World world, Class<?> kind, Listener listener) {
        this.world = world;
        this.kind = kind;
        this.listener = listener;
        world.store().observe(observer);
        list();
    }

    void close() {
        world.store().stopObserving(observer);
        behind.clear();
    }

    void catchUp() {
        while (!behind.isEmpty()) {
            show(behind.remove());
        }
    }

    private void queue(Store.Event event) {
        if (event.object().kind == kind) {
            behind.add(event);
            schedule();
        }
    }

    private void schedule() {
        if (!due && !behind.isEmpty()) {
            due = true;
            world.time()
                    .after(
                            world.dice().strikes(Fault.LATE_EVENT)
                                    ? world.dice().seconds(0, 25)
                                    : world.dice().millis(0, 10),
                            this::deliver);
        }
    }

    private void deliver() {
        due = false;
        if (behind.isEmpty()) {
            return;
        }
        if (world.dice().strikes(Fault.RELIST)) {
            list();
            return;
        }
        Store.Event event = behind.remove();
        show(event);
        if (world.dice().strikes(Fault.REPEATED_EVENT)) {
            show(event);
        }
        schedule();
    }

    private void show(Store.Event event) {
        shown.compute(event.object().name, (_, _) -> event.gone() ? null : event.object());
        listener.hear(event.object(), event.gone() ? News.DELETED : News.CHANGED);
    }

    private void list() {
        behind.clear();
        var unlisted = new TreeMap<>(shown);
        shown.clear();
        for (Stored object : world.store().all(kind)) {
            Stored before = unlisted.remove(object.name);
            if (before != null && !before.uid.equals(object.uid)) {
                listener.hear(before, News.MISSING);
            }
            shown.put(object.name, object);
            listener.hear(object, News.CHANGED);
        }
        unlisted.values().forEach(object -> listener.hear(object, News.MISSING));
    }
}
