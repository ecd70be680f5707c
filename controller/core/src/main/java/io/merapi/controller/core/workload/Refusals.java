package io.merapi.controller.core.workload;

import io.merapi.api.scheduling.GroupRefusal;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Plans the {@link GroupRefusal} annotations of the pods that wait for a PodGroup which the API server refuses. */
public final class Refusals {
    private Refusals() {}

    /**
     * Notes the refusal on each pod that it holds back, and removes the notes that are no longer true.
     *
     * @param planned the other writes that are wanted for the group and its pods
     * @param trouble why the last write to the group failed, if it did
     */
    public static List<AutoGroupAction> plan(
            Collection<Member> members, List<AutoGroupAction> planned, Optional<String> trouble) {
        Optional<Integer> sizeToCreate = planned.stream()
                .flatMap(action -> action instanceof AutoGroupAction.Create create
                        ? Stream.of(create.group().getSpec().minMember())
                        : Stream.empty())
                .findFirst();
        boolean creating = sizeToCreate.isPresent();
        boolean joining = planned.stream().anyMatch(AutoGroupAction.Join.class::isInstance);
        boolean updating = planned.stream().anyMatch(AutoGroupAction.Update.class::isInstance);
        // While a write is tried again, the last answer stands.
        Optional<String> words = trouble.filter(_ -> creating || updating)
                .map(text -> GroupRefusal.annotation(text, sizeToCreate.orElse(1)));
        return members.stream()
                .<AutoGroupAction>mapMulti((member, actions) -> {
                    boolean waits = creating || (!member.joined() && !joining);
                    if (waits
                            && words.filter(text -> !text.equals(member.refusal()))
                                    .isPresent()) {
                        actions.accept(new AutoGroupAction.NoteRefusal(member.ref(), words.get()));
                    } else if (!waits && member.joined() && !member.refusal().isEmpty()) {
                        actions.accept(new AutoGroupAction.NoteRefusal(member.ref(), ""));
                    }
                })
                .toList();
    }
}
