package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.objects.NamespaceReader;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Reads the JobFlow or Deployment that the user has named. Only the object itself tells of the steps and pods that have
 * not been created. An object that the user may not read is passed over.
 */
record OwnerExplainer(NamespaceReader reader, String namespace, KubectlRemedyFactory kubectl) {
    /** {@code found} is what the jobs and pods of the namespace say about the name. */
    Optional<WorkloadOverview> overview(String text, Optional<NamedWorkload> found) {
        String name = NamedWorkload.nameIn(text);
        Predicate<WorkloadRef> isMeant = ref ->
                found.map(named -> named.ref().equals(ref)).orElseGet(() -> NamedWorkload.allowsKindOf(text, ref));
        if (isMeant.test(WorkloadRef.jobFlow(name))) {
            Optional<WorkloadOverview> flow = reader.get(JobFlow.class, name)
                    .map(object -> FlowOverview.of(
                            object, found.map(NamedWorkload::jobs).orElse(List.of()), missingTemplates()));
            if (flow.isPresent()) {
                return flow;
            }
        }
        return found.isEmpty() && isMeant.test(WorkloadRef.deployment(name))
                ? reader.get(Deployment.class, name)
                        .map(deployment -> new WorkloadOverview(
                                WorkloadRef.deployment(name).toString(),
                                deployment.spec().path("replicas").asInt(1) == 0 ? "is scaled to 0" : "has no pods",
                                List.of()))
                : Optional.empty();
    }

    /** Why a Deployment's pods are refused. A ResourceQuota refuses the new pods of a rolling update in this way. */
    List<String> notes(String workload) {
        WorkloadRef ref = WorkloadRef.deployment(NamedWorkload.nameIn(workload));
        return Optional.of(ref)
                .filter(_ -> ref.toString().equals(workload))
                .flatMap(_ -> reader.get(Deployment.class, ref.name()))
                .stream()
                .flatMap(deployment -> deployment
                        .status()
                        .path("conditions")
                        .valueStream()
                        .filter(condition -> condition.path("type").asText().equals("ReplicaFailure")
                                && condition.path("status").asText().equals("True"))
                        .map(condition -> refusalNote(
                                ref, deployment, condition.path("message").asText())))
                .toList();
    }

    private String refusalNote(WorkloadRef ref, StoredObject deployment, String refusal) {
        int pods = deployment.status().path("replicas").asInt();
        boolean behindOldPods = refusal.contains("exceeded quota")
                && pods > deployment.status().path("updatedReplicas").asInt()
                && !deployment.text("/spec/strategy/rollingUpdate/maxSurge").matches("0%?|");
        int maxUnavailable = Math.max(1, deployment.spec().path("replicas").asInt(1) - pods + 1);
        return "Some of its pods are refused: " + refusal + "."
                + (behindOldPods
                        ? " Its rolling update keeps its old pods, which count against that quota, until new ones are"
                                + " ready. With maxSurge: 0 it stops an old pod first: "
                                + OwnerRemedies.noSurgeCommand(kubectl, namespace, ref, maxUnavailable)
                        : "");
    }

    private Predicate<String> missingTemplates() {
        Optional<Set<String>> templates = reader.list(JobTemplate.class)
                .map(all -> all.stream().map(StoredObject::name).collect(Collectors.toSet()));
        return name -> templates.filter(known -> !known.contains(name)).isPresent();
    }
}
