package io.merapi.simulation.cluster;

import io.merapi.client.transport.Reply;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.faults.ApiCall;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Draws the delays and failures of requests, watches and Kubernetes' own controllers from the seed. */
final class InjectedFaults implements FaultHooks {
    private static final Reply NO_ANSWER = new Reply(0, "the API server did not answer");

    private final SimulationRandom random;
    private InMemoryCluster cluster;

    InjectedFaults(SimulationRandom random) {
        this.random = random;
    }

    /** The cluster needs its faults to be constructed, so it cannot be an argument of this constructor. */
    void attachTo(InMemoryCluster faultyCluster) {
        cluster = faultyCluster;
    }

    @Override
    public Duration delay(TaskKind taskKind) {
        return switch (taskKind) {
            case NETWORK -> random.injects(Fault.SLOW_REQUEST) ? random.millis(100, 4000) : random.millis(1, 20);
            case WATCH_EVENT -> random.injects(Fault.LATE_EVENT) ? random.seconds(0, 25) : random.millis(0, 10);
            case RESOURCE_QUOTA_SYNC, RESOURCE_CLAIM_SYNC ->
                random.injects(Fault.LATE_EVENT) ? random.seconds(1, 25) : random.millis(10, 1500);
            case SLOW_TASK -> Duration.ofMillis(100);
            case RECONCILE -> random.millis(0, 10);
            case ORPHAN_COLLECTION -> random.millis(10, 3000);
            case POD_COLLECTION -> random.seconds(1, 40);
            case SCHEDULING_CYCLE -> random.millis(0, 15);
            case TIMER, KUBELET, DEBOUNCE -> Duration.ZERO;
        };
    }

    /** A request that is on its way arrives even if its sender has crashed meanwhile. */
    @Override
    public void transmit(ApiCall call) {
        if (random.injects(Fault.DROPPED_REQUEST)) {
            int status = random.oneOf(List.of(0, 429, 500, 503));
            call.replyAfter(delay(TaskKind.NETWORK), InMemoryApiServer.failure(status, "Unavailable"));
        } else if (random.injects(Fault.LATE_REQUEST)) {
            cluster.clock().after(random.seconds(5, 45), () -> intercept(call));
            call.replyAfter(call.deadline(), NO_ANSWER);
        } else {
            cluster.clock().after(delay(TaskKind.NETWORK), () -> {
                Reply reply = intercept(call);
                call.replyAfter(delay(TaskKind.NETWORK), random.injects(Fault.LOST_REPLY) ? NO_ANSWER : reply);
            });
        }
        if (random.injects(Fault.CRASH)) {
            call.crashCaller();
        }
    }

    @Override
    public Reply intercept(ApiCall call) {
        Reply reply = call.serve();
        if (reply.notFound() && !cluster.apiServer().serves(call.request())) {
            throw new AssertionError(
                    "the simulated server does not serve " + call.request().path());
        }
        return reply;
    }

    @Override
    public void beforePatch(StoredObject object) {
        if (random.injects(Fault.CONFLICT)) {
            String patch = "{'metadata': {'annotations': {'touched': '%d'}}}"
                    .formatted(cluster.apiServer().writeCount());
            cluster.store().patch(Author.USER, object, ManifestFactory.parse(patch));
        }
    }

    @Override
    public Optional<String> bindRefusal(StoredObject pod) {
        return random.injects(Fault.REFUSED_BIND) ? Optional.of("Forbidden") : Optional.empty();
    }

    @Override
    public boolean relistsWatch() {
        return random.injects(Fault.RELIST);
    }

    @Override
    public boolean repeatsWatchEvent() {
        return random.injects(Fault.REPEATED_EVENT);
    }

    @Override
    public boolean resyncsGarbageCollector() {
        return true;
    }
}
