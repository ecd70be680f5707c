package io.merapi.scheduler.cache;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import org.jspecify.annotations.Nullable;

/** What pods with equal requests and constraints share. The request includes the pod's own slot. */
public final class Shape {
    private final PodNodeRequirements needs;
    private final ResourceVector request;
    private final int hash;

    Shape(PodNodeRequirements needs, ResourceIndex resources) {
        var named = new HashMap<>(needs.requests());
        named.put(Quantities.PODS, 1L);
        this.needs = needs;
        this.request = resources.toVector(named);
        this.hash = 31 * request.hashCode() + needs.constraints().hashCode();
    }

    public PodNodeRequirements needs() {
        return needs;
    }

    public NodeConstraints constraints() {
        return needs.constraints();
    }

    public ResourceVector request() {
        return request;
    }

    public boolean isBestEffort() {
        return needs.requests().isEmpty();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof Shape that && hash == that.hash && needs.equals(that.needs));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
