package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.scheduler.config.SchedulerConfig;

/** The YAML of pods and PodGroups that belong to other workloads. An owner is given as "apps/v1 StatefulSet db". */
final class OwnedObjects {
    static final String SNAPSHOT_HEADER =
            "{apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: '2026-01-01T00:00:00Z', schedulerNames: [volcano], schedulerConf: %s}\n"
                            .formatted(TextNode.valueOf(SchedulerConfig.BUILT_IN))
                    + "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default, uid: q}, status: {state: Open}}\n";

    private OwnedObjects() {}

    /** Runs a command with a snapshot of these objects on its standard input. */
    static CliRun run(String objects, String... arguments) {
        return CliRun.of("kubectl-merapi", (SNAPSHOT_HEADER + objects).getBytes(UTF_8), arguments);
    }

    static String node(int cpu) {
        return "---\n{apiVersion: v1, kind: Node, metadata: {name: one, uid: one}, status: {allocatable: {cpu: %d, memory: 16Gi, pods: 99}}}\n"
                .formatted(cpu);
    }

    static String ownedBy(String owner) {
        String[] words = owner.split(" ", -1);
        return owner.isEmpty()
                ? ""
                : "ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: uid-%s, controller: true}],"
                        .formatted(words[0], words[1], words[2], words[2]);
    }

    static String group(String name, String owner, String annotations, int minMember) {
        return """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup,
                 metadata: {%s name: %s, uid: uid-%s, annotations: {%s}}, spec: {minMember: %d}}
                """.formatted(ownedBy(owner), name, name, annotations, minMember);
    }

    /** It requests 1 CPU, and runs unless {@code node} is empty. */
    static String pod(String name, String owner, String group, String node) {
        return """
                ---
                {apiVersion: v1, kind: Pod, metadata: {%s name: %s, uid: uid-%s, annotations: {scheduling.k8s.io/group-name: '%s'}},
                 spec: {schedulerName: volcano, nodeName: '%s', containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]},
                 status: {phase: %s}}
                """.formatted(ownedBy(owner), name, name, group, node, node.isEmpty() ? "Pending" : "Running");
    }
}
