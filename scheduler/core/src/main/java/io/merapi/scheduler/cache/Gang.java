package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Users;
import io.merapi.api.placement.Architectures;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A PodGroup and the pods that name it. Either may exist without the other. Volcano calls this a JobInfo. */
public final class Gang {
    private final String namespace;
    private final String name;
    private final GangPods pods = new GangPods();
    private final PodStops podStops = new PodStops();
    private final ExpectedPods expectedPods = new ExpectedPods();
    private final MinMemberFreshness minMemberFreshness = new MinMemberFreshness();
    private final LastBoundMinimum lastBoundMinimum = new LastBoundMinimum(this);
    private final GangPriority priority;
    private final GangHold hold;
    private final GangLifecycle lifecycle = new GangLifecycle(this);
    private final GangRunTime runTime = new GangRunTime(this);
    private final GangQueueCharge queueCharge = new GangQueueCharge(this);
    private final FeatureStates featureStates = new FeatureStates();
    private Set<String> movedOffNodes = Set.of();
    private StatusWriteCache<PodGroupStatusFacts> statusWrites = new StatusWriteCache<>();
    private NodeReservationAccess nodeAccess = NodeReservationAccess.OPEN;

    @Nullable
    PodGroupFacts facts;

    @Nullable
    QueueInfo queue;

    /** The queue that its group names, which need not exist. Empty without a group. */
    String queueName = "";

    GangMinimum minimum = GangMinimum.ONE;
    ResourceVector minResources = ResourceVector.NONE;
    ResourceVector used = ResourceVector.NONE;
    ResourceVector deviceCharge = ResourceVector.NONE;
    Map<String, List<String>> images = Map.of();
    Architectures architectures = Architectures.UNSET;
    GpuTasks gpuTasks = GpuTasks.NONE;
    GroupVendor vendor = GroupVendor.NONE;
    CardSharingRule cardSharing = CardSharingRule.NONE;

    Gang(String namespace, String name, AssignmentLedger assignments, PriorityClassCache classes) {
        this.priority = new GangPriority(this, classes);
        this.namespace = namespace;
        this.name = name;
        this.hold = new GangHold(this, assignments);
    }

    public String namespace() {
        return namespace;
    }

    /** The PodGroup's name. Empty for the one gang in each namespace that collects the pods which name no group. */
    public String name() {
        return name;
    }

    public String key() {
        return namespace + "/" + name;
    }

    /** The revision of its vcjob that its PodGroup was made from, or empty. */
    String revision() {
        return facts == null ? "" : facts.spec().revision();
    }

    /**
     * Whether the pod was made before an edit of the vcjob, which the PodGroup has. That happens if the request for the pod
     * arrives late. The job controller replaces such a pod, so it must not be bound with the new ones.
     */
    boolean isOfOtherRevision(PodFacts pod) {
        return !pod.revision().isEmpty()
                && !revision().isEmpty()
                && !pod.revision().equals(revision());
    }

    /** The user that it counts under: its PodGroup's submitter, or else {@code namespace/NAME}. */
    public String user() {
        return facts == null ? Users.ofNamespace(namespace) : facts.spec().user();
    }

    /** The name that users know it by, such as deployment/llm. */
    public WorkloadRef workload() {
        return facts == null ? WorkloadRef.podGroup(name) : facts.spec().owner().workload();
    }

    /** Whether the two are different ReplicaSets of one Deployment, as during a rolling update. */
    public boolean isOtherReplicaSetOfSameDeployment(Gang other) {
        return !other.equals(this)
                && workload().is("apps", "Deployment")
                && namespace.equals(other.namespace)
                && workload().equals(other.workload());
    }

    public @Nullable PodGroupFacts facts() {
        return facts;
    }

    /** Null while the group or its queue does not exist. */
    public @Nullable QueueInfo queue() {
        return queue;
    }

    public GangPods pods() {
        return pods;
    }

    public PodStops podStops() {
        return podStops;
    }

    public ExpectedPods expectedPods() {
        return expectedPods;
    }

    public MinMemberFreshness minMemberFreshness() {
        return minMemberFreshness;
    }

    public LastBoundMinimum lastBoundMinimum() {
        return lastBoundMinimum;
    }

    public GangPriority priority() {
        return priority;
    }

    public GangHold hold() {
        return hold;
    }

    public GangLifecycle lifecycle() {
        return lifecycle;
    }

    public GangQueueCharge queueCharge() {
        return queueCharge;
    }

    public FeatureStates featureStates() {
        return featureStates;
    }

    /** The nodes that its pods were evicted from because of their load. Its pods do not go back to them. */
    public Set<String> movedOffNodes() {
        return movedOffNodes;
    }

    public void addMovedOffNode(String node) {
        movedOffNodes = Stream.concat(movedOffNodes.stream(), Stream.of(node)).collect(Collectors.toUnmodifiableSet());
    }

    /** The NodeReservations that keep it off their nodes, as of its last reconciliation. */
    public NodeReservationAccess nodeAccess() {
        return nodeAccess;
    }

    public void setNodeAccess(NodeReservationAccess access) {
        nodeAccess = access;
    }

    public StatusWriteCache<PodGroupStatusFacts> statusWrites() {
        return statusWrites;
    }

    /**
     * The pods that must be placed together. Kubeflow's initializers are placed one by one, since the rest of their
     * gang cannot exist before they have run.
     */
    public GangMinimum minimum() {
        return pods.isInitializing() ? GangMinimum.ONE : lastBoundMinimum.inForce();
    }

    public ResourceVector minResources() {
        return minResources;
    }

    /** The resources of its bound pods and of its held assignments. */
    public ResourceVector used() {
        return used;
    }

    /** The part of {@link #used} that is for DRA devices. */
    public ResourceVector deviceCharge() {
        return deviceCharge;
    }

    /** What is missing from the minimum, if the pods in these stages count, and those that have finished. */
    public GangMinimum missing(Set<PodStage> counted) {
        return missing(minimum(), counted, false);
    }

    GangMinimum missing(GangMinimum of, Set<PodStage> counted) {
        return missing(of, counted, false);
    }

    /** The part of the minimum that has no assignment yet. */
    public GangMinimum unassignedMinimum() {
        return missing(minimum(), PodStage.WITH_ASSIGNMENT, true);
    }

    private GangMinimum missing(GangMinimum of, Set<PodStage> stages, boolean withPlaceholders) {
        Set<PodStage> counted = withDone(stages);
        return of.less(
                pods.count(counted) + (long) (withPlaceholders ? hold.placeholderCount() : 0),
                role -> pods.count(role, counted) + (long) (withPlaceholders ? hold.placeholderCount(role) : 0));
    }

    private Set<PodStage> withDone(Set<PodStage> stages) {
        var counted = EnumSet.copyOf(stages);
        counted.add(PodStage.SUCCEEDED);
        // The job controller does not replace a failed pod, so the others must not wait for that. Other owners do.
        if (expectedPods.isVcjob()) {
            counted.add(PodStage.FAILED);
        }
        return counted;
    }

    /**
     * How many placed pods it could lose and still have its minimum. Without its PodGroup the minimum is unknown, so
     * the answer is 0.
     */
    public int extraPods() {
        return facts != null && missing(PodStage.PLACED).isMet()
                ? pods.count(withDone(PodStage.PLACED)) - minimum().total()
                : 0;
    }

    /** Like {@link #extraPods()}, but for the minimum of one task alone. */
    public int extraPods(String role) {
        return pods.count(role, withDone(PodStage.PLACED)) - minimum().of(role);
    }

    /** Whether the gang keeps its minimum without this pod. A sub-group cannot do without any of its pods. */
    public boolean canSpare(PodInfo pod) {
        return pod.constraints.subGroup() == null && extraPods(pod.facts.role()) > 0 && extraPods() > 0;
    }

    /** The pods that have an assignment, or have finished and need none. */
    public List<PodInfo> satisfiedPods() {
        return pods.in(withDone(PodStage.WITH_ASSIGNMENT));
    }

    /** The assignments of its pods that are not being deleted, and its placeholders. */
    public List<Assignment> assignments() {
        return Stream.concat(
                        pods.in(PodStage.WITH_ASSIGNMENT).stream().map(pod -> requireNonNull(pod.assignment)),
                        hold.placeholders())
                .toList();
    }

    public GangTopology topology() {
        return facts == null ? GangTopology.NONE : facts.spec().topology();
    }

    public Architectures architectures() {
        return architectures;
    }

    /** Adds to an unbound pod's requirements those that come from its group and queue. */
    PodNodeRequirements applyTo(PodNodeRequirements pod) {
        return cardSharing.applyTo(pod.withArchitectures(architectures.names()));
    }

    /** The CPU architecture of a node on which it has an assignment, or empty if it has none. */
    public String architectureInUse() {
        return Stream.concat(
                        pods.stream(PodStage.WITH_ASSIGNMENT).map(pod -> requireNonNull(pod.assignment)),
                        hold.placeholders())
                .flatMap(assignment -> Stream.ofNullable(assignment.node().pool()))
                .map(Pool::architecture)
                .findFirst()
                .orElse("");
    }

    public GroupVendor vendor() {
        return vendor;
    }

    public GpuTasks gpuTasks() {
        return gpuTasks;
    }

    public TimingAndEvictionAnnotations annotations() {
        return facts == null
                ? TimingAndEvictionAnnotations.DEFAULTS
                : facts.spec().timingAndEviction();
    }

    public List<String> images(String role) {
        return images.getOrDefault(role, List.of());
    }

    /** Whether the pod, one of this gang's, is restarted whenever it ends, as a Deployment's is. */
    public boolean runsForEver(PodInfo pod) {
        return pod.facts().preemption().restartsAlways() && !expectedPods.isVcjob() && !runTime.hasEstimate();
    }

    /** When its estimate or its limit on running time runs out, counting from now if it has not started. Null without either. */
    public @Nullable Instant expectedEnd(Instant now) {
        return runTime.expectedEnd(now);
    }

    public GangRunTime runTime() {
        return runTime;
    }

    void setImages(String role, List<String> names) {
        if (!names.isEmpty() && !names.equals(images.get(role))) {
            images = images.isEmpty() ? new HashMap<>() : images;
            images.put(role, names);
        }
    }

    /** How many of its pods have been seen on a node, ended or not. */
    public int startedPods() {
        return pods.count(PodStage.CONFIRMED) + pods.count(PodStage.SUCCEEDED) + pods.count(PodStage.FAILED);
    }

    /** Whether its PodGroup is Completed, and no new pod has been created since. */
    public boolean isCompleted() {
        return facts != null && facts.status().phase() == PodGroupPhase.COMPLETED && pods.unfinished() == 0;
    }

    /**
     * Whether some of its pods are on nodes, but fewer than its minimum. A running gang whose minimum has only been
     * raised is not partial.
     */
    public boolean isPartial() {
        return pods.count(PodStage.PLACED) > 0 && !missing(PodStage.PLACED).isMet() && !lastBoundMinimum.isGrowing();
    }

    /** How many pods of each pod set have no assignment, counting those that are expected and do not exist yet. */
    public Map<PodSetKey, Integer> pendingPodSets() {
        var pending = new LinkedHashMap<PodSetKey, Integer>();
        pods.waiting().forEach((podSetKey, pods) -> pending.put(podSetKey, pods.size()));
        expectedPods.outstanding().forEach((taskKey, count) -> {
            if (count > hold.placeholderCount(taskKey)) {
                pending.merge(expectedPods.podSetKey(taskKey), count - hold.placeholderCount(taskKey), (a, b) ->
                        (int) Math.min(Integer.MAX_VALUE, (long) a + b));
            }
        });
        return pending;
    }

    /** Called when the PodGroup is deleted, so that a new one of the same name starts afresh. */
    void forgetGroup() {
        facts = null;
        lifecycle.groupDeleted();
        featureStates.groupDeleted();
        movedOffNodes = Set.of();
        statusWrites = new StatusWriteCache<>();
        expectedPods.restart();
        gpuTasks = GpuTasks.NONE;
    }
}
