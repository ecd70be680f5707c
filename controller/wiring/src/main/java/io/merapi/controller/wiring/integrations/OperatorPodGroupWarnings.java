package io.merapi.controller.wiring.integrations;

import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.integrations.OperatorPodGroupFacts;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.wiring.write.WriteSender;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Records each warning about another operator's PodGroup once, as an event on its owner. Only the PodGroup watch's
 * thread calls it.
 */
public final class OperatorPodGroupWarnings {
    private final WriteSender writes;
    private final Map<String, Map<String, OperatorPodGroupFacts>> byNamespaceAndUid = new HashMap<>();
    private final Map<String, Set<EventContent>> recordedByUid = new HashMap<>();

    public OperatorPodGroupWarnings(WriteSender writes) {
        this.writes = writes;
    }

    public void podGroupChanged(PodGroup object, PodGroupStateFacts facts) {
        OperatorPodGroupFacts.of(object, facts)
                .ifPresentOrElse(this::recordNewWarnings, () -> podGroupDeleted(facts.ref()));
    }

    private void recordNewWarnings(OperatorPodGroupFacts group) {
        ObjectRef ref = group.ref();
        Map<String, OperatorPodGroupFacts> inNamespace =
                byNamespaceAndUid.computeIfAbsent(ref.namespace(), _ -> new HashMap<>());
        if (group.equals(inNamespace.put(ref.uid(), group))) {
            return;
        }
        for (EventContent warning : group.warnings(inNamespace.values())) {
            if (recordedByUid.computeIfAbsent(ref.uid(), _ -> new HashSet<>()).add(warning)) {
                writes.recordEvent(ref.namespace(), group.owner(), warning);
            }
        }
    }

    public void podGroupDeleted(ObjectRef ref) {
        recordedByUid.remove(ref.uid());
        byNamespaceAndUid.computeIfPresent(
                ref.namespace(), (_, groups) -> groups.remove(ref.uid()) != null && groups.isEmpty() ? null : groups);
    }
}
