package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobProgress;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Instant;
import java.util.List;

/**
 * Edits vcjobs in place. Unlike admission, it goes by a job's status alone and does not look for pods on nodes, so many
 * edits race with the job's start.
 */
public final class JobEditor {
    private final SimulatedCluster cluster;
    private final SimulationRandom random;
    private int edits;

    public JobEditor(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.random = cluster.random();
    }

    /** Edits each job that is submitted within that many seconds: as it is about to start, and at random times. */
    public void actWithin(int seconds) {
        if (!random.has(ScenarioFeature.JOB_EDITS)) {
            return;
        }
        Instant end = cluster.clock().instant().plusSeconds(seconds);
        cluster.store().observe(change -> {
            if (change.object().kind() == Job.class
                    && change.before() == null
                    && change.at().isBefore(end)) {
                cluster.later(random.millis(0, random.oneOf(List.of(50, 500, 3000))), change.object(), this::edit);
                for (int more = random.between(0, 3); more > 0; more--) {
                    cluster.later(random.seconds(0, 40), change.object(), this::edit);
                }
            }
        });
    }

    private void edit(ObjectView job) {
        ObjectNode spec = job.spec().deepCopy();
        if (JobProgress.hasStarted(job.json())) {
            spec.put("runningEstimate", random.oneOf(List.of("1m", "30m", "100h")));
        } else if (random.chance(0.5)) {
            spec.put("queue", random.oneOf(ClusterAdministrator.QUEUES));
        } else {
            spec.withObject("/tasks/0/template/spec/containers/0/resources/requests")
                    .put("cpu", Integer.toString(random.between(1, 2)));
            // The toleration matches no taint. It tells the checker which spec a pod was made from.
            String key = ManifestFactory.EDIT + edits++;
            spec.path("tasks")
                    .forEach(task -> task.withObject("/template/spec")
                            .putArray("tolerations")
                            .addObject()
                            .put("key", key)
                            .put("operator", "Exists"));
        }
        cluster.store().patch(Author.USER, job, Json.object().<ObjectNode>set("spec", spec));
    }
}
