package io.merapi.admission.core.review;

/** What a client is doing to an object. */
public enum Operation {
    CREATE,
    UPDATE,
    DELETE,
    CONNECT
}
