package io.merapi.controller.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.pod.PartialPod;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.wiring.autogroup.AutoGroupController;
import io.merapi.controller.wiring.job.JobController;
import io.merapi.controller.wiring.jobowner.JobOwnerController;
import io.merapi.controller.wiring.jobowner.JobOwnerNotifier;
import io.merapi.controller.wiring.jobowner.JobsByOwnerIndex;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** An exception while one object is planned affects only that object. */
class ReconcileErrorsTest {
    private final FakeHost host = new FakeHost();

    @Test
    void aWorkloadThatThrowsDoesNotKeepTheOthersFromTheirGroupsAtTheStart() {
        var groups = new AutoGroupController(Set.of("volcano"), host.sender, host);
        for (String name : List.of("a", "bad", "c")) {
            String uid = UUID.randomUUID().toString();
            groups.podChanged(FakeHost.read(PartialPod.class, """
                    {'metadata': {'namespace': 'ns', 'name': '%1$s', 'uid': 'pod-%1$s', 'ownerReferences': [
                       {'apiVersion': 'apps/v1', 'kind': 'ReplicaSet', 'name': '%1$s', 'uid': '%2$s', 'controller': true}]},
                     'spec': {'schedulerName': 'volcano', 'containers': [{'name': 'c'}]}}""".formatted(name, uid)));
            groups.workloadChanged(new WorkloadFacts(
                    new ObjectRef("ns", name, uid), "", "", false, 1, name.equals("bad") ? null : Map.of(), "", null));
        }
        groups.start();

        assertThat(host.requests())
                .filteredOn(request -> request.path().contains("/podgroups"))
                .hasSize(2);
        assertThat(warnings()).singleElement().asString().contains("pod-bad", "NullPointerException");
    }

    @Test
    void aCronJobThatThrowsGetsAnEventAndIsRetriedLessAndLessOften() {
        var planned = new ArrayList<String>();
        var index = new JobsByOwnerIndex(host.of(Job.class));
        var cronJobs = new JobOwnerController<>(CronJob.class, host.of(CronJob.class), index, host.sender, host) {
            @Override
            protected JobOwnerPlan plan(CronJob cronJob, List<Job> ownedJobs, Instant now) {
                if (cronJob.getMetadata().getName().equals("bad")) {
                    throw new ArithmeticException();
                }
                planned.add(cronJob.getMetadata().getName());
                return new JobOwnerPlan(List.of(), List.of(), null);
            }
        };
        host.of(CronJob.class).reconcileWith(cronJobs::reconcile);
        new JobOwnerNotifier(index, List.of(cronJobs)).jobCacheSynced(true);
        for (String name : List.of("bad", "sound")) {
            cronJobs.reconcile(host.cache(
                    CronJob.class, "{'metadata': {'namespace': 'ns', 'name': '%1$s', 'uid': '%1$s'}}".formatted(name)));
        }
        host.advance(Duration.ofSeconds(60));

        assertThat(planned).containsExactly("sound");
        assertThat(host.loggedFailures).hasSize(6).allMatch(ArithmeticException.class::isInstance);
        assertThat(warnings()).first().asString().contains("\"bad\"", "ArithmeticException");
    }

    @Test
    void aJobThatThrowsIsReportedOnceHoweverOftenItIsReconciled() {
        Job job = host.cache(Job.class, """
                {'metadata': {'namespace': 'ns', 'name': 'bad', 'uid': 'bad', 'resourceVersion': '1'}, 'spec': {'tasks': []}}""");
        JobController jobs = host.newWiring(new ControllerObserver() {
                    @Override
                    public void jobPlanned(ObjectRef ref, JobPlan plan) {
                        throw new ArithmeticException();
                    }
                })
                .jobs();
        for (int count = 0; count < 5; count++) {
            jobs.reconcile(job);
        }
        host.advance(Duration.ofSeconds(1));

        assertThat(host.loggedFailures).hasSize(1);
        assertThat(warnings()).hasSize(1);
        assertThat(host.of(Job.class).enqueued).containsExactly(ReconcileKey.of(job));
    }

    private List<String> warnings() {
        return host.events.stream()
                .filter(body -> body.contains("ControllerError"))
                .toList();
    }
}
