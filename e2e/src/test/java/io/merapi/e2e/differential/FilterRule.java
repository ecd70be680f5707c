package io.merapi.e2e.differential;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The scheduling rules under test, each with a pattern for the message with which kube-scheduler rejects a node. */
enum FilterRule {
    RESOURCES("Insufficient|Too many pods"),
    RESIZE("Insufficient"),
    NODE_AFFINITY("node affinity/selector|NodeAffinity|affinity terms conflict"),
    TAINTS("untolerated taint|were unschedulable"),
    HOST_PORTS("free ports"),
    POD_AFFINITY("match pod affinity rules"),
    ANTI_AFFINITY("match pod anti-affinity rules"),
    REPULSION("existing pods anti-affinity rules"),
    SPREAD("topology spread constraints"),
    BOUND_VOLUMES("PersistentVolume's node affinity"),
    VOLUME_ZONES("no available volume zone"),
    FIRST_CONSUMER("available persistent volumes to bind|enough free storage"),
    ATTACH_LIMITS("max volume count"),
    ONCE_POD("ReadWriteOncePod"),
    DEVICES("cannot allocate all claims|resourceclaim not available"),
    /** Several of the rules above at once. */
    MIXED("."),
    DEVICE_SHARES("cannot allocate all claims"),
    PARTITIONS("cannot allocate all claims"),
    DEVICE_TAINTS("cannot allocate all claims");

    /** The rules that kube-scheduler 1.34 applies by default. */
    static final List<FilterRule> DEFAULT = List.copyOf(EnumSet.range(RESOURCES, MIXED));

    /** The rules that kube-scheduler 1.34 applies only with {@link #FEATURE_GATES}. */
    static final List<FilterRule> GATED = List.copyOf(EnumSet.range(DEVICE_SHARES, DEVICE_TAINTS));

    static final String FEATURE_GATES = "DRAConsumableCapacity=true,DRAPartitionableDevices=true,DRADeviceTaints=true";

    private final Pattern messagePattern;

    FilterRule(String messagePattern) {
        this.messagePattern = Pattern.compile(messagePattern);
    }

    boolean isNamedIn(String refusal) {
        return messagePattern.matcher(refusal).find();
    }

    /**
     * Adds random objects and constraints for this rule to the case. Returns the edit that turns the case into its
     * variant, usually by removing the constraint.
     */
    Runnable addTo(CaseBuilder builder) {
        return switch (this) {
            case RESOURCES -> new ResourceCaseGenerator(builder).resources();
            case RESIZE -> new ResourceCaseGenerator(builder).resize();
            case NODE_AFFINITY -> new NodeCaseGenerator(builder).affinity();
            case TAINTS -> new NodeCaseGenerator(builder).taints();
            case HOST_PORTS -> new NodeCaseGenerator(builder).hostPorts();
            case POD_AFFINITY -> new InterPodCaseGenerator(builder).affinity();
            case ANTI_AFFINITY -> new InterPodCaseGenerator(builder).antiAffinity();
            case REPULSION -> new InterPodCaseGenerator(builder).existingPodsAntiAffinity();
            case SPREAD -> new InterPodCaseGenerator(builder).spread();
            case BOUND_VOLUMES -> new VolumeCaseGenerator(builder).bound();
            case VOLUME_ZONES -> new VolumeCaseGenerator(builder).zones();
            case FIRST_CONSUMER -> new VolumeCaseGenerator(builder).firstConsumer();
            case ATTACH_LIMITS -> new VolumeCaseGenerator(builder).attachLimits();
            case ONCE_POD -> new VolumeCaseGenerator(builder).oncePod();
            case DEVICES -> new DeviceCaseGenerator(builder).claims();
            case DEVICE_SHARES -> new GatedDeviceCaseGenerator(builder).shares();
            case PARTITIONS -> new GatedDeviceCaseGenerator(builder).partitions();
            case DEVICE_TAINTS -> new GatedDeviceCaseGenerator(builder).taints();
            case MIXED -> addSeveralRules(builder);
        };
    }

    /** Adds two to four rules. The variant removes only the last. */
    private static Runnable addSeveralRules(CaseBuilder builder) {
        SeededRandom random = builder.random();
        // RESIZE and RESOURCES cannot be combined, because each would overwrite the other's requests.
        FilterRule leftOut = random.chance(70) ? RESIZE : RESOURCES;
        List<FilterRule> candidates = DEFAULT.stream()
                .filter(rule -> rule != MIXED && rule != leftOut)
                .toList();
        return random.sample(random.pickInt(2, 2, 3, 3, 4), candidates).stream()
                .sorted()
                .map(rule -> rule.addTo(builder))
                .toList()
                .getLast();
    }

    int nodeCount(SeededRandom random) {
        return this == MIXED ? random.between(4, 6) : random.pickInt(2, 2, 2, 3);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
