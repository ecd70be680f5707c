package io.merapi.controller.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Write;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.UnreadableResources;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** What the controllers do with the events of their informers. */
class ControllerWiringTest {
    private static final String TASKS =
            "'tasks': [{'name': 'w', 'replicas': 1, 'template': {'spec': {'containers': [{'name': 'c'}]}}}]";
    private static final String CRON_JOB = """
            {'metadata': {'namespace': 'ns', 'name': 'tick', 'uid': 'tick', 'resourceVersion': '1', 'creationTimestamp': '2025-12-31T23:58:30Z'},
             'spec': {'schedule': '* * * * *', 'jobTemplate': {'spec': {%s}}}}""".formatted(TASKS);
    private static final String EXPIRED_JOB_OF_CRON_JOB = """
            {'metadata': {'namespace': 'ns', 'name': 'tick-1', 'uid': 'run', 'resourceVersion': '1', 'ownerReferences': [
               {'apiVersion': 'batch.volcano.sh/v1alpha1', 'kind': 'CronJob', 'name': 'tick', 'uid': 'tick', 'controller': true}]},
             'spec': {'ttlSecondsAfterFinished': 0, %s},
             'status': {'state': {'phase': 'Completed', 'lastTransitionTime': '2025-01-01T00:00:00Z'}}}""".formatted(TASKS);

    private final FakeHost host = new FakeHost();
    private final ControllerWiring wiring = host.newWiring(ControllerObserver.NONE);

    @Test
    void aJobsQueuedWritesAreCancelledAsSoonAsItsDeletionBegins() {
        wiring.cronJobs().onCacheSynced(true);
        Job job = host.cache(Job.class, EXPIRED_JOB_OF_CRON_JOB);
        wiring.jobs().reconcile(job);
        assertThat(host.writes).isNotEmpty();

        Job terminating = host.cache(Job.class, EXPIRED_JOB_OF_CRON_JOB);
        terminating.getMetadata().setDeletionTimestamp("2026-01-01T00:00:00Z");
        wiring.jobs().onChanged(job, terminating);

        assertThat(host.writes).isEmpty();
    }

    @Test
    void aJobOutlivesItsTimeToLiveUntilCronJobsAreListed() {
        Job job = host.cache(Job.class, EXPIRED_JOB_OF_CRON_JOB);
        wiring.jobs().reconcile(job);
        assertThat(host.writes).extracting(Write::key).doesNotContain("run/deletion");

        wiring.cronJobs().onCacheSynced(true);
        wiring.jobs().reconcile(job);

        assertThat(host.writes).extracting(Write::key).contains("run/deletion");
    }

    @Test
    void aCronJobIsPlannedOnlyOnceAllJobsAreCached() {
        host.of(CronJob.class).reconcileWith(wiring.cronJobs()::reconcile);
        wiring.cronJobs().reconcile(host.cache(CronJob.class, CRON_JOB));
        assertThat(host.writes).isEmpty();

        wiring.jobs().onCacheSynced(true);
        host.advance(Duration.ofSeconds(1));

        assertThat(host.requests()).extracting(Request::path).contains(ApiPath.of(Job.class, "ns"));
    }

    @Test
    void aHyperNodesCountIsWrittenByItsReconciliationOnceAllNodesAreListed() {
        String rack = """
                {'metadata': {'name': 'rack', 'uid': 'rack', 'resourceVersion': '1'},
                 'spec': {'tier': 1, 'members': [{'type': 'Node', 'selector': {'exactMatch': {'name': 'n'}}}]}}""";
        host.deliver(wiring.backgroundWatches(), HyperNode.class, rack);
        wiring.backgroundWatches().forEach(watch -> watch.listener().listed());
        wiring.start();
        host.deliver(host.startedWatches, Node.class, "{'metadata': {'name': 'n', 'uid': 'n'}}");
        host.advance(Duration.ofSeconds(1));
        assertThat(host.of(HyperNode.class).enqueued).isEmpty();

        host.startedWatches.forEach(watch -> watch.listener().listed());
        host.advance(Duration.ofSeconds(1));
        assertThat(host.of(HyperNode.class).enqueued).containsExactly(ReconcileKey.clusterScoped("rack"));
        wiring.hyperNodes().reconcile(host.cache(HyperNode.class, rack));

        assertThat(host.requests())
                .singleElement()
                .extracting(Request::body)
                .asString()
                .contains("\"nodeCount\":1");
    }

    @Test
    void anUnreadableCronJobCreatesNothingAndKeepsItsJobs() {
        wiring.controllers().forEach(controller -> controller.onCacheSynced(true));
        CronJob cronJob = host.cache(CronJob.class, CRON_JOB);
        UnreadableResources.mark(cronJob, "not a number");

        wiring.cronJobs().reconcile(cronJob);

        assertThat(host.writes).isEmpty();
        assertThat(wiring.cronJobs().awaitsResultOf(FakeHost.read(Job.class, EXPIRED_JOB_OF_CRON_JOB)))
                .isTrue();
    }
}
