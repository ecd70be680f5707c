package io.merapi.scheduler.cache;

import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import org.jspecify.annotations.Nullable;

/**
 * Says whether two pods of a gang may use the same shared card.
 *
 * @param ofGroup what the PodGroup's annotation says. A pod's own annotation overrides it
 * @param startsTogether whether the gang's minMember is above 1, which is taken to mean that its pods are ranks
 */
record CardSharingRule(CardRequest.Sharing ofGroup, boolean startsTogether) {
    static final CardSharingRule NONE = new CardSharingRule(CardRequest.Sharing.UNSET, false);

    static CardSharingRule of(PodGroupFacts.@Nullable Spec spec) {
        return spec == null ? NONE : new CardSharingRule(spec.cardSharing(), spec.minMember() > 1);
    }

    /** Without an annotation, pods that name a vendor's resource and no kind share cards, as they do under Volcano. */
    PodNodeRequirements applyTo(PodNodeRequirements pod) {
        boolean apart = switch (pod.cards().sharing().or(ofGroup)) {
            case ALLOWED -> false;
            case FORBIDDEN, SPREAD_BY_POLICY -> true;
            case UNSET -> startsTogether && !pod.hardware().gpuKind().isEmpty();
        };
        return apart ? pod.withCardSharing(CardRequest.Sharing.FORBIDDEN) : pod;
    }
}
