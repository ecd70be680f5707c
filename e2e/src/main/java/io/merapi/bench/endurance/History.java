package io.merapi.bench.endurance;

import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.bench.client.Api;
import io.merapi.bench.client.Proto;
import io.merapi.bench.client.Workers;
import io.merapi.client.ApiPath;
import io.merapi.client.Request;
import java.io.IOException;
import java.util.Map;
import java.util.stream.IntStream;

/** Completed jobs whose pods nobody has cleared away. They are written while the controller and the scheduler are stopped. */
record History(Rig rig) {
    private static final int PODS_PER_JOB = 100;
    private static final int CONNECTIONS = 32;

    void write(int pods) throws IOException {
        try (var workers = new Workers(rig.sandbox, CONNECTIONS)) {
            workers.finish(IntStream.range(0, Math.ceilDiv(pods, PODS_PER_JOB))
                    .mapToObj(job -> completedJob("done-" + job, Math.min(PODS_PER_JOB, pods - job * PODS_PER_JOB)))
                    .toList());
        }
    }

    private Workers.Call completedJob(String job, int pods) {
        return connection -> {
            Rig.require(rig.create(Job.class, Rig.NAMESPACE, Rig.job(job, pods, "0s", 0, ""))
                    .join());
            Rig.require(rig.server
                    .send(Request.mergePatch(
                            ApiPath.of(Job.class, Rig.NAMESPACE, job) + "/status",
                            Map.of("status", Map.of("state", Map.of("phase", "Completed"), "succeeded", pods))))
                    .join());
            String uid = rig.sandbox
                    .client()
                    .resources(Job.class)
                    .withName(job)
                    .require()
                    .getMetadata()
                    .getUid();
            for (int index = 0; index < pods; index++) {
                String name = job + "-w-" + index;
                byte[] pod = Api.createPod(connection, metadata(name, job, uid), spec("node-" + index % Rig.NODES));
                Api.updateStatus(connection, name, pod, Proto.EMPTY.with(1, "Succeeded"));
            }
        };
    }

    private static Proto metadata(String name, String job, String uid) {
        Proto owner = Proto.EMPTY
                .with(1, "Job")
                .with(3, job)
                .with(4, uid)
                .with(5, "batch.volcano.sh/v1alpha1")
                .with(6, true);
        return Proto.EMPTY
                .with(1, name)
                .with(11, entry(Keys.JOB_NAME, job))
                .with(11, entry(Keys.TASK_SPEC, "w"))
                .with(12, entry(Keys.GROUP_NAME, job + "-" + uid))
                .with(13, owner);
    }

    private static Proto spec(String node) {
        Proto resources = Proto.EMPTY.with(2, Proto.EMPTY.with(1, "cpu").with(2, Proto.EMPTY.with(1, "1")));
        return Proto.EMPTY
                .with(2, Proto.EMPTY.with(1, "c").with(2, "i").with(8, resources))
                .with(3, "Never")
                .with(10, node)
                .with(19, Keys.SCHEDULER_NAME)
                .with(21, false);
    }

    private static Proto entry(String key, String value) {
        return Proto.EMPTY.with(1, key).with(2, value);
    }
}
