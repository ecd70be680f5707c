package io.merapi.controller.service;

import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.integrations.OperatorPodGroupFacts;
import io.merapi.controller.core.write.EventContent;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Tells the owner of each {@link OperatorPodGroupFacts} of its traps, once. Only the watch of PodGroups calls it. */
final class ClientWarnings {
    private final Outbox outbox;
    private final Map<String, Map<String, OperatorPodGroupFacts>> byNamespace = new HashMap<>();
    private final Map<String, Set<EventContent>> told = new HashMap<>();

    ClientWarnings(Outbox outbox) {
        this.outbox = outbox;
    }

    void groupChanged(PodGroup object, PodGroupStateFacts fact) {
        OperatorPodGroupFacts.of(object, fact)
                .ifPresentOrElse(
                        group -> {
                            Map<String, OperatorPodGroupFacts> neighbours =
                                    byNamespace.computeIfAbsent(group.ref().namespace(), _ -> new HashMap<>());
                            if (!group.equals(neighbours.put(group.ref().uid(), group))) {
                                for (EventContent warning : group.warnings(neighbours.values())) {
                                    if (told.computeIfAbsent(group.ref().uid(), _ -> new HashSet<>())
                                            .add(warning)) {
                                        outbox.record(group.ref().namespace(), group.owner(), warning);
                                    }
                                }
                            }
                        },
                        () -> groupDeleted(fact.ref()));
    }

    void groupDeleted(ObjectRef ref) {
        told.remove(ref.uid());
        byNamespace.computeIfPresent(
                ref.namespace(), (_, groups) -> groups.remove(ref.uid()) != null && groups.isEmpty() ? null : groups);
    }
}
