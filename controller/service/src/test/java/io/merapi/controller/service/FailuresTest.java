package io.merapi.controller.service;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.fabric8.kubernetes.api.model.Pod;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.transport.Transport;
import io.merapi.client.write.Writer;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;

class FailuresTest implements Chores, Transport {
    private record Timer(Instant at, Runnable task) {}

    private final PriorityQueue<Timer> timers = new PriorityQueue<>(Comparator.comparing(Timer::at));
    private final List<Request> sent = new ArrayList<>();
    private final List<Throwable> logged = new ArrayList<>();
    private final Outbox outbox = new Outbox(new Writer(this, () -> Duration.ofMinutes(1)), () -> true, this);
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");

    @Test
    void aWorkloadThatThrowsDoesNotKeepTheOthersFromTheirGroupsAtTheStart() throws JsonProcessingException {
        var groups = new AutoGroups(outbox, Set.of("volcano"));
        for (String name : List.of("a", "bad", "c")) {
            String uid = UUID.randomUUID().toString();
            groups.podChanged(read(Pod.class, """
                    {'metadata': {'namespace': 'ns', 'name': '%1$s', 'uid': 'pod-%1$s', 'ownerReferences': [
                      {'apiVersion': 'apps/v1', 'kind': 'ReplicaSet', 'name': '%1$s', 'uid': '%2$s', 'controller': true}]},
                     'spec': {'schedulerName': 'volcano', 'containers': [{'name': 'c'}]}}""".formatted(name, uid)));
            groups.workloadChanged(new WorkloadFacts(
                    new ObjectRef("ns", name, uid), false, 1, name.equals("bad") ? null : Map.of(), "", null));
        }

        groups.start();

        assertThat(sent)
                .filteredOn(request -> request.path().contains("/podgroups"))
                .hasSize(2);
        assertThat(warnings()).singleElement().asString().contains("pod-bad", "NullPointerException");
    }

    @Test
    void aCronJobThatThrowsIsToldAndTriedAgainLessAndLessOften() throws JsonProcessingException {
        var planned = new ArrayList<String>();
        var crons = new Parents<CronJob>(CronJob.class, outbox, _ -> List.of(), (cron, _, _) -> {
            if (cron.getMetadata().getName().equals("bad")) {
                throw new ArithmeticException();
            }
            planned.add(cron.getMetadata().getName());
            return new JobOwnerPlan(List.of(), List.of(), null);
        });
        for (String name : List.of("bad", "sound")) {
            crons.changed(read(
                    CronJob.class, "{'metadata': {'namespace': 'ns', 'name': '%1$s', 'uid': '%1$s'}}".formatted(name)));
        }

        crons.setRunning(true);
        pass(Duration.ofSeconds(60));

        assertThat(planned).containsExactly("sound");
        assertThat(logged).hasSize(6).allMatch(ArithmeticException.class::isInstance);
        assertThat(warnings()).first().asString().contains("\"bad\"", "ArithmeticException");
    }

    @Test
    void aJobThatThrowsIsToldOnceHoweverOftenItIsPlanned() throws JsonProcessingException {
        Job job = read(Job.class, """
                {'metadata': {'namespace': 'ns', 'name': 'bad', 'uid': 'bad', 'resourceVersion': '1'},
                 'spec': {'ttlSecondsAfterFinished': 0, 'tasks': []},
                 'status': {'state': {'phase': 'Completed', 'lastTransitionTime': '2025-01-01T00:00:00Z'}}}""");
        var woken = new ArrayList<ResourceID>();
        var jobs = new Primaries<Job>() {
            @Override
            public Optional<Job> primary(ResourceID id) {
                return Optional.of(job);
            }

            @Override
            public void wake(ResourceID id) {
                woken.add(id);
            }
        };
        JobDesk desk = new Desks(outbox, new CompositeMeterRegistry(), Set.of("volcano"), jobs, new Wakeups<>(), _ -> {
                    throw new ArithmeticException();
                })
                .jobs();

        for (int count = 0; count < 5; count++) {
            desk.plan(ResourceID.fromResource(job));
        }
        pass(Duration.ofSeconds(1));

        assertThat(logged).hasSize(1);
        assertThat(warnings()).hasSize(1);
        assertThat(woken).containsExactly(ResourceID.fromResource(job));
    }

    private List<String> warnings() {
        return sent.stream()
                .map(Request::body)
                .filter(body -> body.contains("ControllerError"))
                .toList();
    }

    private static <T> T read(Class<T> kind, String singleQuoted) throws JsonProcessingException {
        return Json.MAPPER.readValue(singleQuoted.replace('\'', '"'), kind);
    }

    private void pass(Duration time) {
        Instant end = now.plus(time);
        while (!timers.isEmpty() && !timers.element().at().isAfter(end)) {
            Timer next = timers.remove();
            now = next.at();
            next.task().run();
        }
    }

    @Override
    public Instant now() {
        return now;
    }

    @Override
    public void after(Duration delay, Runnable task) {
        timers.add(new Timer(now.plus(delay), task));
    }

    @Override
    public Executor slow() {
        return Runnable::run;
    }

    @Override
    public void logFailure(String message, Throwable cause) {
        logged.add(cause);
    }

    @Override
    public CompletableFuture<Reply> send(Request request, Duration deadline) {
        sent.add(request);
        return new CompletableFuture<>();
    }

    @Override
    public long nanoTime() {
        return 0;
    }
}
