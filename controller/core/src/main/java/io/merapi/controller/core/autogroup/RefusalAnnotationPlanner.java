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
     * Annotates each pod that waits because of the refusal, and removes the annotations that are out of date.
     *
     * @param planned the other writes that are planned for the PodGroup and its pods
     * @param failure why the last write to the PodGroup failed, if it did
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
        // During a retry the pods keep the message of the last refusal.
        Optional<String> message = failure.filter(_ -> creating || updating)
                .map(text -> PodGroupRefusal.annotation(text, sizeToCreate.orElse(1)));
        return members.stream()
                .<AutoGroupAction>mapMulti((member, actions) -> {
                    boolean waits = creating || (!member.joined() && !joining);
                    if (waits
                            && message.filter(text -> !text.equals(member.refusal()))
                                    .isPresent()) {
                        actions.accept(new AutoGroupAction.AnnotateRefusal(member.ref(), message.get()));
                    } else if (!waits && member.joined() && !member.refusal().isEmpty()) {
                        actions.accept(new AutoGroupAction.AnnotateRefusal(member.ref(), ""));
                    }
                })
                .toList();
    }
}
