package io.merapi.api.workload;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * An object of any kind, within a namespace that is known from elsewhere.
 *
 * @param group its API group, which is empty for the core group
 */
public record WorkloadRef(String group, String kind, String name) {
    private static final String VOLCANO_BATCH = "batch.volcano.sh";
    private static final Pattern KIND = Pattern.compile("[A-Za-z][A-Za-z0-9-]{0,62}");

    public static WorkloadRef vcjob(String name) {
        return new WorkloadRef(VOLCANO_BATCH, "Job", name);
    }

    public static WorkloadRef podGroup(String name) {
        return new WorkloadRef("scheduling.volcano.sh", "PodGroup", name);
    }

    public static WorkloadRef pod(String name) {
        return new WorkloadRef("", "Pod", name);
    }

    public static WorkloadRef deployment(String name) {
        return new WorkloadRef("apps", "Deployment", name);
    }

    public static WorkloadRef jobFlow(String name) {
        return new WorkloadRef("flow.volcano.sh", "JobFlow", name);
    }

    public static Optional<WorkloadRef> of(OwnerReference owner) {
        return of(
                WireValues.textOr(owner.getApiVersion(), ""),
                WireValues.textOr(owner.getKind(), ""),
                WireValues.textOr(owner.getName(), ""));
    }

    /** Empty if no object can have this kind and name. The API server accepts any text in an owner reference. */
    public static Optional<WorkloadRef> of(String apiVersion, String kind, String name) {
        return ifValid(apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/'))), kind, name);
    }

    /** The inverse of {@link #qualified}. */
    static Optional<WorkloadRef> parse(String qualified) {
        String[] typeAndName = qualified.split("/", 2);
        String[] kindAndGroup = typeAndName[0].split("\\.", 2);
        return typeAndName.length < 2
                ? Optional.empty()
                : ifValid(kindAndGroup.length < 2 ? "" : kindAndGroup[1], kindAndGroup[0], typeAndName[1]);
    }

    private static Optional<WorkloadRef> ifValid(String group, String kind, String name) {
        return (group.isEmpty() || Names.isSubdomain(group))
                        && KIND.matcher(kind).matches()
                        && Names.isSubdomain(name)
                ? Optional.of(new WorkloadRef(group, kind, name))
                : Optional.empty();
    }

    public boolean is(String otherGroup, String otherKind) {
        return group.equals(otherGroup) && kind.equals(otherKind);
    }

    public boolean isVcjob() {
        return is(VOLCANO_BATCH, "Job");
    }

    /** With its API group, as in Deployment.apps/llm. kubectl takes this form too. */
    public String qualified() {
        return kind + (group.isEmpty() ? "" : "." + group) + "/" + name;
    }

    /** The kind as users write it. Kubernetes and Volcano both have a Job and a CronJob, so those are told apart. */
    public String kindName() {
        String lowerCase = kind.toLowerCase(Locale.ROOT);
        if (!kind.equals("Job") && !kind.equals("CronJob")) {
            return lowerCase;
        }
        if (group.equals(VOLCANO_BATCH)) {
            return isVcjob() ? "vcjob" : "cronvcjob";
        }
        return group.isEmpty() ? lowerCase : lowerCase + "." + group;
    }

    /** As kubectl takes it, such as deployment/llm or vcjob/train. */
    @Override
    public String toString() {
        return kindName() + "/" + name;
    }
}
