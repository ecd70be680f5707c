package io.merapi.scheduler.recovery;

import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;

/**
 * Identifies an object by the type of its facts and its name, or for a pod its UID. A gang has the key of its PodGroup,
 * even if that does not exist.
 */
record ObjectKey(Class<?> kind, String name) {
    static ObjectKey ofPod(String uid) {
        return new ObjectKey(PodFacts.class, uid);
    }

    /** The name is {@code namespace/name}. */
    static ObjectKey ofGang(String name) {
        return new ObjectKey(PodGroupFacts.class, name);
    }

    boolean isPodOrGang() {
        return kind == PodFacts.class || kind == PodGroupFacts.class;
    }
}
