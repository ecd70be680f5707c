package io.merapi.scheduler.recovery;

import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;

/**
 * Identifies an object by the type of its facts and its name, or for a pod its UID. A gang has the key of its PodGroup,
 * even if that does not exist.
 */
record ObjectIdentity(Class<?> kind, String name) {
    static ObjectIdentity ofPod(String uid) {
        return new ObjectIdentity(PodFacts.class, uid);
    }

    /** The name is {@code namespace/name}. */
    static ObjectIdentity ofGang(String name) {
        return new ObjectIdentity(PodGroupFacts.class, name);
    }

    boolean isPodOrGang() {
        return kind == PodFacts.class || kind == PodGroupFacts.class;
    }
}
