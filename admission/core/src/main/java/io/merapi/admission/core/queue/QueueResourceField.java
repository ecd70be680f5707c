package io.merapi.admission.core.queue;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.api.scheduling.QueueSpec;
import java.util.Locale;
import java.util.Map;

/** Names one of the three resource lists in a queue's spec. */
public enum QueueResourceField {
    GUARANTEE,
    DESERVED,
    CAPABILITY;

    String fieldName() {
        return name().toLowerCase(Locale.ROOT);
    }

    public FieldPath field() {
        return this == GUARANTEE ? FieldPath.SPEC.at(fieldName()).at("resource") : FieldPath.SPEC.at(fieldName());
    }

    Map<String, Quantity> of(QueueSpec spec) {
        return switch (this) {
            case GUARANTEE -> spec.guaranteed();
            case DESERVED -> spec.deserved();
            case CAPABILITY -> spec.capability();
        };
    }
}
