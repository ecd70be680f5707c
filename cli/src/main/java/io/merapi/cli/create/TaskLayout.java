package io.merapi.cli.create;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.PluginFlags;
import io.merapi.api.bus.Action;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.error.CommandException;
import java.util.List;
import java.util.Map;

/**
 * Divides a job's pods into the tasks that its framework plugin expects, and adds the policies without which the other
 * pods would hold their resources and wait for ever for one that is lost.
 *
 * @param spec the job's, with its plugins and its minAvailable
 * @param container the one that the flags describe
 */
record TaskLayout(ObjectNode spec, ObjectNode container, int replicas) {
    private static final String WORKER = "worker";

    /** The most that MPI's master requests. With a worker's requests it could keep one more node's GPUs from use. */
    private static final Map<String, String> LAUNCHER_REQUESTS = Map.of(Quantities.CPU, "1", Quantities.MEMORY, "1Gi");

    void addTasks() {
        JobSpec parsed = Json.MAPPER.convertValue(spec, JobSpec.class);
        JobPlugin framework = JobPlugin.inUse(parsed).stream()
                .filter(JobPlugin::isFramework)
                .findFirst()
                .orElse(null);
        if (framework == null) {
            addTask(WORKER, replicas, container);
            return;
        }
        var flags = new PluginFlags(framework, parsed);
        String worker = flags.text(WORKER);
        String leader = switch (framework) {
            case PYTORCH, MPI -> flags.text("master");
            case RAY -> flags.text("head");
            default -> worker;
        };
        if (framework == JobPlugin.RAY && !leader.equals(worker)) {
            addRay(leader, worker, flags);
            return;
        }
        restartJobOnLoss(spec);
        if (leader.equals(worker)) {
            addTask(worker, replicas, container);
        } else if (framework == JobPlugin.MPI) {
            addMpi(leader, worker, new PluginFlags(JobPlugin.SSH, parsed).number("ssh-port"));
        } else {
            addTask(leader, 1, container);
            if (replicas > 1) {
                addTask(worker, replicas - 1, container);
            }
        }
    }

    /** The master only launches the ranks over ssh, so it comes on top of the replicas and has no GPU. */
    private void addMpi(String master, String worker, int port) {
        ObjectNode launcher = container.deepCopy();
        if (launcher.get("resources") instanceof ObjectNode resources) {
            resources.remove("limits");
            if (resources.get("requests") instanceof ObjectNode requests) {
                LAUNCHER_REQUESTS.forEach((resource, most) -> {
                    if (requests.has(resource)
                            && Quantities.parse(requests.get(resource).asText()).compareTo(Quantities.parse(most))
                                    > 0) {
                        requests.put(resource, most);
                    }
                });
            }
        }
        ObjectNode task = addTask(master, 1, launcher);
        task.putObject("dependsOn").putArray("name").add(worker);
        addPolicy(task, Action.COMPLETE_JOB, JobEvent.TASK_COMPLETED);
        spec.put("minAvailable", spec.path("minAvailable").asInt() + 1);

        ObjectNode sshd = container.deepCopy();
        sshd.putArray("command").add("sh").add("-c").add("mkdir -p /run/sshd && exec /usr/sbin/sshd -D -p " + port);
        sshd.withObject("/readinessProbe/tcpSocket").put("port", port);
        addTask(worker, replicas, sshd);
    }

    /** Ray goes on without a worker, and a new worker joins by itself. Only the head cannot be replaced alone. */
    private void addRay(String head, String worker, PluginFlags flags) {
        if (container.has("command")) {
            throw new CommandException("the ray plugin replaces the pods' command with ray start, so give none;"
                    + " submit work to the running cluster with ray job submit");
        }
        restartJobOnLoss(addTask(head, 1, container.deepCopy().put("name", flags.text("headContainer"))));
        if (replicas > 1) {
            ObjectNode workers =
                    addTask(worker, replicas - 1, container.deepCopy().put("name", flags.text("workerContainer")));
            addPolicy(workers, Action.RESTART_POD, JobEvent.POD_FAILED);
        }
    }

    private static void restartJobOnLoss(ObjectNode jobOrTask) {
        addPolicy(jobOrTask, Action.RESTART_JOB, JobEvent.POD_FAILED, JobEvent.POD_EVICTED);
    }

    private static void addPolicy(ObjectNode jobOrTask, Action action, JobEvent... events) {
        ObjectNode policy = jobOrTask.withArrayProperty("policies").addObject();
        List.of(events).forEach(event -> policy.withArrayProperty("events").add(event.wire()));
        policy.put("action", action.wire());
    }

    private ObjectNode addTask(String name, int pods, ObjectNode only) {
        ObjectNode task =
                spec.withArrayProperty("tasks").addObject().put("name", name).put("replicas", pods);
        task.withObject("/template/spec")
                .put("restartPolicy", "Never")
                .putArray("containers")
                .add(only.deepCopy());
        return task;
    }
}
