package io.merapi.cli.apiserver;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Says which of the chart's roles grants a right, so that a message can tell the user what to ask for. */
public final class ShippedRoles {
    public static final String CLUSTER_VIEWER = "merapi-cluster-viewer";
    public static final String VIEWER = "vcjob-viewer-role";
    public static final String EDITOR = "vcjob-editor-role";

    private static final Set<String> READ_VERBS = Set.of("get", "list", "watch");
    private static final Set<String> READ_IN_CLUSTER = Set.of(
            "nodes",
            "namespaces",
            "priorityclasses.scheduling.k8s.io",
            "deviceclasses.resource.k8s.io",
            "resourceslices.resource.k8s.io",
            "queues.scheduling.volcano.sh",
            "podgroups.scheduling.volcano.sh",
            "hypernodes.topology.volcano.sh",
            "gpukinds.merapi.io",
            "queuepolicies.merapi.io",
            "nodereservations.merapi.io",
            "usagerecords.merapi.io");
    private static final Set<String> WRITTEN_BY_EDITOR = Set.of(
            "jobs.batch.volcano.sh",
            "cronjobs.batch.volcano.sh",
            "jobflows.flow.volcano.sh",
            "jobtemplates.flow.volcano.sh");
    private static final String COMMANDS = "commands.bus.volcano.sh";
    private static final Set<String> READ_BY_VIEWER = Set.of("podgroups.scheduling.volcano.sh", COMMANDS);
    private static final Set<String> READ_BY_EDITOR = Set.of(
            "pods",
            "pods/log",
            "resourcequotas",
            "resourceclaims.resource.k8s.io",
            "resourceclaimtemplates.resource.k8s.io");

    /** How the API server words a refusal by its authorizer. */
    private static final Pattern FORBIDDEN = Pattern.compile(
            " cannot (\\w+) resource \"([^\"]+)\" in API group \"([^\"]*)\" (at the cluster scope|in the namespace)");

    private ShippedRoles() {}

    /**
     * The least of the roles that has the right. The viewer and the editor are meant for one namespace, so they are
     * never named for a right in the whole cluster.
     *
     * @param resource as in podgroups.scheduling.volcano.sh
     */
    public static Optional<String> granting(String verb, String resource, boolean clusterWide) {
        boolean read = READ_VERBS.contains(verb);
        if (clusterWide) {
            return read && READ_IN_CLUSTER.contains(resource) ? Optional.of(CLUSTER_VIEWER) : Optional.empty();
        } else if (read && (WRITTEN_BY_EDITOR.contains(resource) || READ_BY_VIEWER.contains(resource))) {
            return Optional.of(VIEWER);
        }
        boolean editor = WRITTEN_BY_EDITOR.contains(resource)
                || (read && READ_BY_EDITOR.contains(resource))
                || (verb.equals("create") && resource.equals(COMMANDS));
        return editor ? Optional.of(EDITOR) : Optional.empty();
    }

    /** A sentence that names the missing right to list these resources, and the role to ask for. */
    public static String adviceToList(List<String> resources, String role) {
        return "The right to list " + String.join(", ", resources) + " comes with " + toAskFor(role) + ".";
    }

    /** Adds the role to ask for to the API server's refusal, if one of the roles would help. */
    static String withAdvice(String refusal) {
        Matcher right = FORBIDDEN.matcher(refusal);
        if (!right.find()) {
            return refusal;
        }
        String resource = right.group(2) + (right.group(3).isEmpty() ? "" : "." + right.group(3));
        return granting(right.group(1), resource, right.group(4).startsWith("at"))
                .map(role -> refusal + ". That right comes with " + toAskFor(role))
                .orElse(refusal);
    }

    private static String toAskFor(String role) {
        return "the ClusterRole " + role + "; ask an administrator to "
                + (role.equals(CLUSTER_VIEWER)
                        ? "add your group to the chart's userRoles.clusterViewerGroups"
                        : "bind it to you in the namespace");
    }
}
