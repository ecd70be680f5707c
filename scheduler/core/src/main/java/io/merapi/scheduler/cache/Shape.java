package io.merapi.scheduler.cache;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import org.jspecify.annotations.Nullable;

/**
 * What pods with equal requests and node constraints have in common. Filters and scores run once for a shape, not once
 * for each pod. The request includes one of the resource "pods".
 */
public final class Shape {
    private final PodNodeRequirements requirements;
    private final ResourceVector request;
    private final int hash;

    Shape(PodNodeRequirements requirements, ResourceIndex resources) {
        var named = new HashMap<>(requirements.requests());
        named.put(Quantities.PODS, 1L);
        this.requirements = requirements;
        this.request = resources.toVector(named);
        this.hash = 31
                        * (31 * request.hashCode()
                                + Long.hashCode(requirements.cards().budget())
                                + requirements.cards().assigned().hashCode())
                + requirements.constraints().hashCode();
    }

    public PodNodeRequirements requirements() {
        return requirements;
    }

    public NodeConstraints constraints() {
        return requirements.constraints();
    }

    public CardRequest cards() {
        return requirements.cards();
    }

    public ResourceVector request() {
        return request;
    }

    public boolean isBestEffort() {
        return requirements.requests().isEmpty();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Shape that && hash == that.hash && requirements.equals(that.requirements));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
