package io.merapi.simulation.objects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The cluster's {@link ObjectStore} as the actors and checkers use it: by name in one namespace, as {@link
 * ObjectView}s, and with its history.
 */
public final class RecordedObjects {
    public static final String NAMESPACE = "sim";

    private final ObjectStore store;
    private final List<ObjectChange> history = new ArrayList<>();
    private final Map<String, Integer> lowestMinMembers = new HashMap<>();

    /** The store must still be empty. */
    public RecordedObjects(ObjectStore store) {
        this.store = store;
        store.observe(this::record);
    }

    private void record(StoreEvent event) {
        ObjectView before = event.before() == null ? null : ObjectView.of(event.before());
        ObjectView object = ObjectView.of(event.object(), before);
        history.add(new ObjectChange(event.at(), event.author(), before, object, event.deleted()));
        if (object.kind() == PodGroup.class) {
            lowestMinMembers.merge(object.name(), object.minMember(), Math::min);
        }
    }

    /** The observer is called during each write. To write itself, it must schedule a task. */
    public void observe(Consumer<ObjectChange> observer) {
        store.observe(_ -> observer.accept(history.getLast()));
    }

    public List<ObjectChange> history() {
        return history;
    }

    /** The lowest minMember that any PodGroup of this name has ever had. */
    public int lowestMinMember(String group) {
        return lowestMinMembers.get(group);
    }

    public List<ObjectView> all(Class<? extends HasMetadata> kind) {
        return store.stream(kind).map(ObjectView::of).toList();
    }

    public Map<String, ObjectView> byName(Class<? extends HasMetadata> kind) {
        return store.stream(kind).collect(Collectors.toMap(StoredObject::name, ObjectView::of));
    }

    public Stream<ObjectView> pods() {
        return store.stream(Pod.class).map(ObjectView::of);
    }

    public Optional<ObjectView> find(Class<? extends HasMetadata> kind, String name) {
        return store.find(kind, StoredObject.key(isNamespaced(kind) ? NAMESPACE : "", name))
                .map(ObjectView::of);
    }

    /** The present version of the object, unless it has been deleted or replaced. */
    public Optional<ObjectView> latest(ObjectView object) {
        return store.latest(object.stored()).map(ObjectView::of);
    }

    public ObjectView create(Author author, Class<? extends HasMetadata> kind, ObjectNode json) {
        return ObjectView.of(store.create(author, kind, isNamespaced(kind) ? inNamespace(json) : json));
    }

    public static ObjectNode inNamespace(ObjectNode json) {
        json.withObjectProperty("metadata").put("namespace", NAMESPACE);
        return json;
    }

    private static boolean isNamespaced(Class<? extends HasMetadata> kind) {
        return Namespaced.class.isAssignableFrom(kind);
    }

    public ObjectView patch(Author author, ObjectView object, ObjectNode patch) {
        return ObjectView.of(store.patch(author, object.stored(), patch));
    }

    /** The patch is JSON with single quotes. */
    public ObjectView patch(Author author, ObjectView object, String patch) {
        return patch(author, object, ManifestFactory.parse(patch));
    }

    public void delete(Author author, ObjectView object) {
        store.delete(author, object.stored());
    }

    public void delete(Author author, ObjectView object, long graceSeconds) {
        store.delete(author, object.stored(), graceSeconds);
    }

    public void remove(Author author, ObjectView object) {
        store.remove(author, object.stored());
    }
}
