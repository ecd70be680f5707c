package io.merapi.cli.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;
import io.merapi.inmemory.store.StoredObject;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Names a job as its user knows it. An automatic PodGroup is named after its owner's UID, so it goes by that owner
 * instead, as in deployment/model.
 */
public final class WorkloadNames {
    /** A Deployment names its ReplicaSets with a decimal hash, whose digits it writes as these characters. */
    private static final Pattern OF_DEPLOYMENT = Pattern.compile("(.+)-[4-9bcdf]{6,10}");

    private static final Map<String, String> ALIASES =
            Map.of("deploy", "deployment", "rs", "replicaset", "sts", "statefulset", "ds", "daemonset", "po", "pod");

    private WorkloadNames() {}

    /** As KIND/NAME. */
    public static String of(StoredObject podOrGroup) {
        boolean isPod = podOrGroup.kind() == Pod.class;
        String group = isPod ? podOrGroup.annotation(Keys.GROUP_NAME) : podOrGroup.name();
        JsonNode owner = podOrGroup.controller();
        if (isPod && group.equals(AutoGroupPlanner.groupName(podOrGroup.uid()))) {
            return "pod/" + podOrGroup.name();
        }
        if (owner.isMissingNode() || !group.equals(AutoGroupPlanner.groupName(podOrGroup.ownerUid()))) {
            return JobSummary.idOf(podOrGroup).split(" ", 2)[1];
        }
        String kind = owner.path("kind").asText().toLowerCase(Locale.ROOT);
        String name = owner.path("name").asText();
        Matcher deployment = OF_DEPLOYMENT.matcher(name);
        if (kind.equals("replicaset") && deployment.matches()) {
            return "deployment/" + deployment.group(1);
        }
        // On this command line, job/NAME is a vcjob.
        return (kind.equals("job") ? "job.batch" : kind) + "/" + name;
    }

    /**
     * The automatic PodGroup of a workload, given as kubectl takes it: NAME or KIND/NAME. A Deployment has several during
     * a rolling update, of which the newest is returned.
     */
    public static Optional<StoredObject> findGroup(Stream<StoredObject> groups, String name) {
        String[] parts = name.split("/", 2);
        Predicate<String> matches = parts.length == 1
                ? workload -> workload.endsWith("/" + name)
                : workload ->
                        kindOf(workload.split("/", 2)[0]).equals(kindOf(parts[0])) && workload.endsWith("/" + parts[1]);
        return groups.filter(group -> AutoGroupPlanner.isAutomatic(group.name()))
                .filter(group -> matches.test(of(group))
                        || matches.test(group.controller().path("kind").asText() + "/"
                                + group.controller().path("name").asText()))
                .max(Comparator.comparing(StoredObject::created).thenComparing(StoredObject::name));
    }

    /** Without its API group and its plural ending. */
    private static String kindOf(String word) {
        String kind = word.toLowerCase(Locale.ROOT).replaceFirst("\\..*", "");
        return ALIASES.getOrDefault(kind, kind.replaceFirst("s$", ""));
    }
}
