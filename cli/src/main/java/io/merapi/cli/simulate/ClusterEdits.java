package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.inmemory.store.StoredObject;

/** The changes that a user can make to a cluster. {@link Simulation} carries them out. */
public interface ClusterEdits {
    void apply(StoredObject object);

    void patch(StoredObject object, JsonNode patch);

    void remove(StoredObject object);

    /** Lets the cluster react to the changes so far. */
    ClusterEdits settle();
}
