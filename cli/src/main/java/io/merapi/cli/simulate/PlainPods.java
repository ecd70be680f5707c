package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.KubeObject;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;
import io.merapi.controller.core.autogroup.MemberPodFacts;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A pod that is not a vcjob's gets its automatic group, and comes back after an eviction if it has an owner. */
record PlainPods(Store store) {
    void saw(Store.Event event) {
        KubeObject pod = event.latest();
        if (pod.kind() != Pod.class || pod.ownerJobKey().isPresent()) {
            return;
        }
        if (event.before() == null) {
            group(pod, false);
        } else if (event.after() == null
                && !pod.controllerRef().isMissingNode()
                && pod.textAt("/status/conditions/0/type").equals("DisruptionTarget")) {
            replace(pod);
        }
    }

    /**
     * A pod of the snapshot whose queue is missing or closed has no group, since admission refuses that. Here it gets one, which waits
     * for the same reason, and starts when the queue is mended.
     */
    void groupThoseRefusedForTheirQueue() {
        store.all(Pod.class).stream().filter(this::isRefusedForItsQueue).forEach(pod -> group(pod, true));
    }

    private boolean isRefusedForItsQueue(KubeObject pod) {
        String refusal = pod.annotation(PodGroupRefusal.ANNOTATION);
        String queue = pod.annotation(Keys.QUEUE_CHOICE);
        return refusal.isEmpty()
                ? !queue.isEmpty()
                        && pod.annotation(Keys.GROUP_NAME).isEmpty()
                        && store.find(Queue.class, queue).isEmpty()
                : PodGroupRefusal.of(refusal).cause() != PodGroupRefusal.Cause.OTHER;
    }

    private void group(KubeObject pod, boolean refused) {
        List<MemberPodFacts> members = pod
                .as(PartialPod.class)
                .flatMap(typed ->
                        MemberPodFacts.of(typed, Set.copyOf(store.setup().schedulerNames())))
                .filter(memberPodFacts -> refused || !memberPodFacts.joined())
                .stream()
                .toList();
        // A snapshot has no workloads, so the size of their gangs comes from the refusal.
        WorkloadFacts workloadFacts = refused && members.stream().anyMatch(MemberPodFacts::ownedByWorkload)
                ? new WorkloadFacts(
                        pod.ref(),
                        false,
                        PodGroupRefusal.of(pod.annotation(PodGroupRefusal.ANNOTATION))
                                .minMember(),
                        Map.of(),
                        "",
                        null)
                : null;
        for (AutoGroupAction action : AutoGroupPlanner.plan(members, workloadFacts, null)) {
            if (action instanceof AutoGroupAction.Create create) {
                var group = new KubeObject(PodGroup.class, Json.MAPPER.valueToTree(create.group()));
                if (store.find(PodGroup.class, group.key()).isEmpty()) {
                    new Admission(store).create(group.kind(), group.json());
                } else if (refused && !members.getFirst().queue().isEmpty()) {
                    // Its workload has moved to another queue, and the group was not allowed to follow.
                    store.patch(
                            group,
                            Json.object()
                                    .set(
                                            "spec",
                                            Json.object()
                                                    .put(
                                                            "queue",
                                                            members.getFirst().queue())));
                }
                ObjectNode joined = Json.object();
                joined.withObject("/metadata/annotations").put(Keys.GROUP_NAME, group.name());
                store.patch(pod, joined);
            }
        }
    }

    private void replace(KubeObject pod) {
        ObjectNode successor = pod.json().deepCopy().without("status");
        successor.withObjectProperty("metadata").remove("deletionTimestamp");
        successor.withObjectProperty("spec").remove("nodeName");
        store.create(Pod.class, successor);
    }
}
