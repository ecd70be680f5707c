package io.merapi.controller.core.autogroup;

import io.merapi.api.scheduling.PodGroupRefusal;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Plans the {@link PodGroupRefusal} annotations of the pods that wait for a PodGroup which the API server refuses. */
public final class RefusalAnnotationPlanner {
    private RefusalAnnotationPlanner() {}

    /**
     * Notes the refusal on each pod that it holds back, and removes the notes that are no longer true.
     *
     * @param planned the other writes that are wanted for the group and its pods
     * @param failure why the last write to the group failed, if it did
     */
    public static List<AutoGroupAction> plan(
            Collection<MemberPodFacts> members, List<AutoGroupAction> planned, Optional<String> failure) {
        Optional<Integer> sizeToCreate = planned.stream()
                .flatMap(action -> action instanceof AutoGroupAction.Create create
                        ? Stream.of(create.group().getSpec().minMember())
                        : Stream.empty())
                .findFirst();
        boolean creating = sizeToCreate.isPresent();
        boolean joining = planned.stream().anyMatch(AutoGroupAction.AddPodToGroup.class::isInstance);
        boolean updating = planned.stream().anyMatch(AutoGroupAction.Update.class::isInstance);
        // While a write is tried again, the last answer stands.
        Optional<String> message = failure.filter(_ -> creating || updating)
                .map(text -> PodGroupRefusal.annotation(text, sizeToCreate.orElse(1)));
        return members.stream()
                .<AutoGroupAction>mapMulti((memberPodFacts, actions) -> {
                    boolean waits = creating || (!memberPodFacts.joined() && !joining);
                    if (waits
                            && message.filter(text -> !text.equals(memberPodFacts.refusal()))
                                    .isPresent()) {
                        actions.accept(new AutoGroupAction.AnnotateRefusal(memberPodFacts.ref(), message.get()));
                    } else if (!waits
                            && memberPodFacts.joined()
                            && !memberPodFacts.refusal().isEmpty()) {
                        actions.accept(new AutoGroupAction.AnnotateRefusal(memberPodFacts.ref(), ""));
                    }
                })
                .toList();
    }
}
