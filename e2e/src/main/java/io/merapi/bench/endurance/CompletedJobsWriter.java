package io.merapi.bench.endurance;

import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.bench.client.ApiRequests;
import io.merapi.bench.client.ProtoMessage;
import io.merapi.bench.client.RequestPool;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import java.io.IOException;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Creates Completed jobs together with their Succeeded pods. The controller and the scheduler must be stopped
 * meanwhile.
 */
record CompletedJobsWriter(EnduranceSandbox environment) {
    private static final int PODS_PER_JOB = 100;
    private static final int CONNECTIONS = 32;

    void write(int pods) throws IOException {
        try (var requests = new RequestPool(environment.sandbox, CONNECTIONS)) {
            requests.submitAndWait(IntStream.range(0, Math.ceilDiv(pods, PODS_PER_JOB))
                    .mapToObj(job -> completedJob("done-" + job, Math.min(PODS_PER_JOB, pods - job * PODS_PER_JOB)))
                    .toList());
        }
    }

    private RequestPool.Call completedJob(String job, int pods) {
        return connection -> {
            EnduranceSandbox.requireOk(environment
                    .create(Job.class, EnduranceSandbox.NAMESPACE, EnduranceSandbox.jobJson(job, pods, "0s", 0, ""))
                    .join());
            EnduranceSandbox.requireOk(environment
                    .server
                    .send(Request.mergePatch(
                            ApiPath.of(Job.class, EnduranceSandbox.NAMESPACE, job) + "/status",
                            Map.of("status", Map.of("state", Map.of("phase", "Completed"), "succeeded", pods))))
                    .join());
            String uid = environment
                    .sandbox
                    .client()
                    .resources(Job.class)
                    .withName(job)
                    .require()
                    .getMetadata()
                    .getUid();
            for (int index = 0; index < pods; index++) {
                String name = job + "-w-" + index;
                byte[] pod = ApiRequests.createPod(
                        connection, metadata(name, job, uid), spec("node-" + index % EnduranceSandbox.NODES));
                ApiRequests.updateStatus(connection, name, pod, ProtoMessage.EMPTY.with(1, "Succeeded"));
            }
        };
    }

    private static ProtoMessage metadata(String name, String job, String uid) {
        ProtoMessage owner = ProtoMessage.EMPTY
                .with(1, "Job")
                .with(3, job)
                .with(4, uid)
                .with(5, "batch.volcano.sh/v1alpha1")
                .with(6, true);
        return ProtoMessage.EMPTY
                .with(1, name)
                .with(11, entry(Keys.JOB_NAME, job))
                .with(11, entry(Keys.TASK_SPEC, "w"))
                .with(12, entry(Keys.GROUP_NAME, job + "-" + uid))
                .with(13, owner);
    }

    private static ProtoMessage spec(String node) {
        ProtoMessage resources =
                ProtoMessage.EMPTY.with(2, ProtoMessage.EMPTY.with(1, "cpu").with(2, ProtoMessage.EMPTY.with(1, "1")));
        return ProtoMessage.EMPTY
                .with(2, ProtoMessage.EMPTY.with(1, "c").with(2, "i").with(8, resources))
                .with(3, "Never")
                .with(10, node)
                .with(19, Keys.SCHEDULER_NAME)
                .with(21, false);
    }

    private static ProtoMessage entry(String key, String value) {
        return ProtoMessage.EMPTY.with(1, key).with(2, value);
    }
}
