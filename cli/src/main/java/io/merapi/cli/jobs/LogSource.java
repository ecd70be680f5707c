package io.merapi.cli.jobs;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.FlowPhase;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.LiveNamespaceReader;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.apiserver.WorkloadFinder;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The pods whose logs a user has asked for, and whether more can come. */
sealed interface LogSource {
    List<StoredObject> pods();

    /** Reads the workload again, and returns whether it has ended. Its pods are then no older than that answer. */
    boolean refresh();

    static LogSource find(ResourceClient client, String namespace, String text) {
        String name = NamedWorkload.nameIn(text);
        if (text.equals(name) || text.startsWith("vcjob/")) {
            try {
                return new OfVcjob(client, client.get(Job.class, namespace, name));
            } catch (ApiStatusException e) {
                if (!text.equals(name) || !(e.isNotFound() || e.isForbidden())) {
                    throw e;
                }
            }
        }
        return new OfAnyWorkload(client, namespace, text);
    }

    /** A vcjob's pods have a label, which saves listing the whole namespace. */
    record OfVcjob(ResourceClient client, StoredObject job) implements LogSource {
        @Override
        public List<StoredObject> pods() {
            return client
                    .list(Pod.class, job.namespace(), ResourceClient.labelSelector(Keys.JOB_NAME + "=" + job.name()))
                    .stream()
                    .filter(pod -> pod.controller().path("uid").asText().equals(job.uid()))
                    .toList();
        }

        @Override
        public boolean refresh() {
            return hasEnded(client.get(Job.class, job.namespace(), job.name()));
        }
    }

    /** It is looked for anew each time, because a rolling update or a flow's next step brings other jobs. */
    final class OfAnyWorkload implements LogSource {
        private static final Set<String> FINAL_FLOW_PHASES = Set.of(FlowPhase.SUCCEED.wire(), FlowPhase.FAILED.wire());

        private final ResourceClient client;
        private final WorkloadFinder finder;
        private final String namespace;
        private NamedWorkload workload;

        OfAnyWorkload(ResourceClient client, String namespace, String text) {
            this.client = client;
            this.finder = new WorkloadFinder(client);
            this.namespace = namespace;
            this.workload = finder.find(namespace, text);
        }

        @Override
        public List<StoredObject> pods() {
            return workload.pods();
        }

        @Override
        public boolean refresh() {
            WorkloadRef ref = workload.ref();
            boolean expectsMore = expectsMorePods(ref);
            Optional<NamedWorkload> now = finder.search(namespace, ref.qualified());
            workload = now.orElse(new NamedWorkload(ref, List.of(), List.of()));
            return !expectsMore
                    && (ref.is("", "Pod") || workload.jobs().stream().allMatch(LogSource::hasEnded))
                    && workload.pods().stream().allMatch(StoredObject::isFinished);
        }

        /** A JobFlow has no pods between two steps, and a Deployment may have none while it replaces them. */
        private boolean expectsMorePods(WorkloadRef ref) {
            var reader = new LiveNamespaceReader(client, namespace);
            if (ref.equals(WorkloadRef.jobFlow(ref.name()))) {
                return reader.get(JobFlow.class, ref.name())
                        .filter(flow -> !FINAL_FLOW_PHASES.contains(flow.text("/status/state/phase")))
                        .isPresent();
            }
            return ref.equals(WorkloadRef.deployment(ref.name()))
                    && reader.get(Deployment.class, ref.name())
                            .filter(deployment ->
                                    deployment.spec().path("replicas").asInt(1) > 0)
                            .isPresent();
        }
    }

    private static boolean hasEnded(StoredObject job) {
        return !(job.kind() == Job.class ? JobSummary.ofJob(job, null) : JobSummary.ofGroup(job))
                .ended()
                .isEmpty();
    }
}
