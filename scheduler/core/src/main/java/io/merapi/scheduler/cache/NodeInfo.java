package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.resources.GpuAccountingRates;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node and the assignments on it. Watches have no common order, so it can have pods before the Node is seen, and
 * after it is deleted.
 */
public final class NodeInfo {
    private final String name;
    final Set<Assignment> assignments = new LinkedHashSet<>();

    @Nullable
    NodeFacts facts;

    @Nullable
    NodeBucket bucket;

    GpuAccountingRates rates;

    ResourceVector used = ResourceVector.NONE;
    /** The part of {@link #used} that no queue is charged for: mostly other schedulers' pods. */
    ResourceVector usedOutsideQueues = ResourceVector.NONE;

    /** The HyperNodes that it is in, lowest tier first. */
    List<TopologyDomain> domains = List.of();

    List<NodeImageIndex.Image> images = List.of();

    NodeInfo(String name, GpuAccountingRates rates) {
        this.rates = rates;
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** Null while the node is not known to exist. */
    public @Nullable NodeClass nodeClass() {
        return bucket == null ? null : bucket.nodeClass();
    }

    public ResourceVector free() {
        return bucket == null ? ResourceVector.NONE : bucket.free();
    }

    public @Nullable Pool pool() {
        return bucket == null ? null : bucket.nodeClass().pool();
    }

    public @Nullable NodeBucket bucket() {
        return bucket;
    }

    /** Throws if the node is not known to exist. */
    public NodeFacts facts() {
        return requireNonNull(facts);
    }

    public @Nullable String label(String key) {
        return facts == null ? null : facts.labels().get(key);
    }

    public ResourceVector allocatable() {
        return bucket == null
                ? ResourceVector.NONE
                : bucket.nodeClass().traits().allocatable();
    }

    /** Includes holds and reservations, so it may exceed what the node has. */
    public ResourceVector used() {
        return used;
    }

    public Collection<Assignment> assignments() {
        return assignments;
    }

    /** The sum of the requests of some of its assignments. */
    public ResourceVector requested(Predicate<Assignment> which) {
        return assignments.stream()
                .filter(which)
                .map(Assignment::request)
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    /**
     * Whether the request fits beside the bound and held assignments. They are scanned only if it does not fit beside
     * all.
     */
    boolean fitsIgnoringReservations(ResourceVector request) {
        return request.fitsIn(free())
                || request.fitsIn(
                        allocatable().minus(requested(assignment -> assignment.state != Assignment.State.RESERVED)));
    }
}
