package io.merapi.cli.why;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.cli.objects.Access;
import io.merapi.cli.simulate.ClusterEdits;
import io.merapi.inmemory.store.StoredObject;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Finds the rights that a change needs, by noting its edits without making them. */
final class RequiredAccess implements ClusterEdits {
    private final Set<Access> needed = new LinkedHashSet<>();

    private RequiredAccess() {}

    static List<Access> of(Consumer<ClusterEdits> edit) {
        var recorder = new RequiredAccess();
        edit.accept(recorder);
        return List.copyOf(recorder.needed);
    }

    /** For a command that changes a workload of the group apps or batch, given as deployment/NAME for example. */
    static List<Access> toPatchWorkload(String namespace, String workload) {
        String[] parts = workload.split("/", 2);
        String kind = parts[0].replaceFirst("\\..*", "");
        return List.of(new Access("patch", kind.equals("job") ? "batch" : "apps", kind + "s", namespace, parts[1]));
    }

    @Override
    public void apply(StoredObject object) {
        needed.add(Access.to("create", object.kind(), object.namespace(), ""));
    }

    @Override
    public void patch(StoredObject object, JsonNode patch) {
        needed.add(Access.to("patch", object.kind(), object.namespace(), object.name()));
    }

    @Override
    public void remove(StoredObject object) {
        needed.add(Access.to("delete", object.kind(), object.namespace(), object.name()));
    }

    @Override
    public ClusterEdits settle() {
        return this;
    }
}
