package io.merapi.controller.core.job;

import static io.merapi.controller.core.fixture.TerseManifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.Reply;
import io.merapi.controller.core.fixture.SteppedController;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A job named "j" under a {@link SteppedController}. No scheduler runs, so the PodGroup is Inqueue from its creation, and the test starts
 * and ends the pods. Manifests and patches are terse JSON.
 */
final class JobFixture {
    /** Pods are bound to this node as they start, unless the test has bound them to {@link #FAILING_NODE}. */
    private static final String HEALTHY_NODE = "healthy";

    private static final String FAILING_NODE = "n";
    private static final ObjectNode NEW_POD_STATUS = json("{phase: 'Pending'}");

    private final SteppedController controller = new SteppedController(new ControllerObserver() {
        @Override
        public void jobPlanned(ObjectRef job, JobPlan plan) {
            lastPlan = plan;
        }
    });
    private final TestDrivenKubelet kubelet = new TestDrivenKubelet();
    private final List<JobAction> writes = new ArrayList<>();

    /** The latest version, which outlasts the job's deletion. */
    private StoredObject job;

    private JobPlan lastPlan;
    private Function<JobAction, Optional<Reply>> failures = _ -> Optional.empty();
    private String newPodGroupPhase = "Inqueue";
    private boolean keepsDeletedPods;
    private int writesUntilCrash = -1;
    private int commandCount;
    private int jobCount;

    private JobFixture(JsonNode spec) {
        InMemoryCluster cluster = controller.cluster();
        cluster.startKubelet(kubelet);
        cluster.store().observe(event -> job = event.object().kind() == Job.class ? event.object() : job);
        cluster.apiServer().addAdmissionPlugin((kind, object, before) -> {
            if (kind == PodGroup.class && before == null) {
                object.putObject("status").put("phase", newPodGroupPhase);
            }
            return Optional.empty();
        });
        apply(Queue.class, "{metadata: {name: 'default'}, spec: {parent: 'root'}, status: {state: 'Open'}}");
        Stream.of(HEALTHY_NODE, FAILING_NODE).forEach(node -> putNode(node, "True"));
        createJob(spec);
    }

    /** {@code fields} are those of the spec beside its tasks. See {@link JobSpecs}. */
    static JobFixture job(String fields, String... tasks) {
        return new JobFixture(
                MergePatch.apply(json("{" + fields + "}"), json("{tasks: [" + String.join(",", tasks) + "]}")));
    }

    /** A new cluster with a job of the same spec. */
    JobFixture copy() {
        return new JobFixture(job.spec());
    }

    private void createJob(JsonNode spec) {
        controller.put(
                Job.class,
                json("{metadata: {name: 'j', namespace: 'ns', uid: 'u%d'}}".formatted(++jobCount))
                        .set("spec", spec));
    }

    // Faults

    /** The PodGroup stays Pending. */
    JobFixture withoutScheduler() {
        newPodGroupPhase = "Pending";
        return this;
    }

    /** From now on, a pod that the controller deletes stays terminating until the test deletes it. */
    JobFixture keepDeletedPodsTerminating() {
        keepsDeletedPods = true;
        return this;
    }

    JobFixture refusing(Class<? extends JobAction> kind, String message) {
        return refusing(kind::isInstance, message);
    }

    JobFixture refusing(Predicate<JobAction> which, String message) {
        return failing(which, InMemoryApiServer.failure(403, "Forbidden", message));
    }

    /** These writes get this reply and have no effect, until {@link #accepting}. */
    JobFixture failing(Predicate<JobAction> which, Reply reply) {
        failures = action -> Optional.of(reply).filter(_ -> which.test(action));
        return this;
    }

    JobFixture accepting() {
        failures = _ -> Optional.empty();
        return this;
    }

    /** The controller is killed after this many more writes have taken effect. */
    JobFixture crashAfterWrites(int count) {
        writesUntilCrash = count;
        return this;
    }

    JobFixture restartController() {
        controller.restart();
        return this;
    }

    /** Sets the state of node "n". From now on its kubelet confirms no deletion, even while the node is reachable. */
    JobFixture setNode(NodeReachability state) {
        kubelet.unresponsiveNodes.add(FAILING_NODE);
        switch (state) {
            case REACHABLE -> putNode(FAILING_NODE, "True");
            case UNREACHABLE -> putNode(FAILING_NODE, "Unknown");
            case MISSING ->
                controller.remove(controller
                        .cluster()
                        .store()
                        .find(Node.class, FAILING_NODE)
                        .orElseThrow());
        }
        return this;
    }

    private void putNode(String name, String ready) {
        apply(
                Node.class,
                "{metadata: {name: '%s'}, status: {conditions: [{type: 'Ready', status: '%s'}]}}"
                        .formatted(name, ready));
    }

    // Running the controller

    /** Reconciles the job once, and sends none of the writes. */
    JobPlan plan() {
        lastPlan = null;
        controller.reconcile(Job.class, "j");
        assertThat(lastPlan).as("the plan of the reconcile").isNotNull();
        return lastPlan;
    }

    void send(JobAction action) {
        writes.add(action);
        if (action instanceof JobAction.DeletePod(JobPodFacts pod)) {
            if (keepsDeletedPods) {
                // Without a finalizer, the API server would remove a finished or unbound pod at once.
                editPod(pod.name(), "{metadata: {finalizers: ['example.com/slow']}}");
            } else {
                kubelet.stoppablePodUids.add(pod.uid());
            }
        }
        failures.apply(action)
                .ifPresentOrElse(
                        reply -> controller.reply(action, reply),
                        () -> assertThat(controller.send(action))
                                .as("the reply to %s", action.key())
                                .matches(Reply::ok));
    }

    /** Reconciles the job once, and sends the writes. */
    JobPlan reconcileOnce() {
        JobPlan plan = plan();
        for (JobAction action : plan.actions()) {
            send(action);
            if (--writesUntilCrash == 0) {
                restartController();
                break;
            }
        }
        return plan;
    }

    /** Reconciles, and moves the clock to each requeue, until nothing is left to do or a minute has passed. */
    JobFixture runUntilIdle() {
        return reconcileUntil(now().plusSeconds(60));
    }

    JobFixture advanceSeconds(int seconds) {
        Instant end = now().plusSeconds(seconds);
        reconcileUntil(end).skip(now().until(end));
        return reconcileUntil(end);
    }

    private JobFixture reconcileUntil(Instant end) {
        for (int reconciles = 0; !isDeleted(); reconciles++) {
            assertThat(reconciles).as("reconciles without becoming idle").isLessThan(500);
            JobPlan plan = reconcileOnce();
            if (plan.actions().isEmpty()) {
                if (plan.requeueAt() == null || plan.requeueAt().isAfter(end)) {
                    break;
                }
                skip(now().until(plan.requeueAt()));
            }
        }
        return this;
    }

    /** Moves the clock without a reconcile. */
    JobFixture skip(Duration time) {
        controller.cluster().clock().runFor(time);
        return this;
    }

    // What users and the scheduler do

    JobFixture apply(Class<? extends HasMetadata> kind, String manifest) {
        controller.put(kind, json(manifest));
        return this;
    }

    JobFixture edit(String patch) {
        controller.patch(job, patch);
        return this;
    }

    JobFixture annotate(String key, String value) {
        return edit("{metadata: {annotations: {'%s': %s}}}".formatted(key, Json.text(value)));
    }

    JobFixture command(Action action) {
        return command(action, job.uid());
    }

    JobFixture command(Action action, String targetUid) {
        return apply(Command.class, """
                {metadata: {namespace: 'ns', name: 'c%d'}, action: '%s',
                 target: {apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', name: 'j', uid: '%s'}}""".formatted(commandCount++, action.wire(), targetUid));
    }

    JobFixture addClaim(String name) {
        return apply(PersistentVolumeClaim.class, "{metadata: {namespace: 'ns', name: '%s'}}".formatted(name));
    }

    JobFixture deleteDependent(Class<? extends HasMetadata> kind, String name) {
        controller.remove(controller.get(kind, name));
        return this;
    }

    JobFixture editPodGroup(String patch) {
        controller.patch(storedPodGroup().orElseThrow(), patch);
        return this;
    }

    JobFixture deletePodGroup() {
        controller.remove(storedPodGroup().orElseThrow());
        return this;
    }

    /** No garbage collector runs, so its pods and other objects stay. */
    JobFixture deleteJob() {
        controller.remove(job);
        return this;
    }

    /** Deletes the job and its PodGroup, and creates a job of the same name and spec while the old pods still exist. */
    JobFixture recreate() {
        deleteJob().deletePodGroup().createJob(job.spec());
        return this;
    }

    // What becomes of pods

    JobFixture editPod(String name, String patch) {
        controller.patch(controller.get(Pod.class, name), patch);
        return this;
    }

    JobFixture setPhase(String phase, String... names) {
        Stream.of(names).forEach(name -> setPodStatus(name, "{phase: '" + phase + "'}"));
        return this;
    }

    JobFixture setAllPhases(String phase) {
        return setPhase(phase, pods().keySet().toArray(String[]::new));
    }

    JobFixture markReady(String... names) {
        Stream.of(names)
                .forEach(name -> setPodStatus(
                        name, "{phase: 'Running', conditions: [{type: 'ContainersReady', status: 'True'}]}"));
        return this;
    }

    JobFixture exit(String name, int code) {
        return setPodStatus(
                name,
                "{phase: '%s', containerStatuses: [{state: {terminated: {exitCode: %d, finishedAt: '%s'}}}]}"
                        .formatted(code == 0 ? "Succeeded" : "Failed", code, WireValues.formatTime(now())));
    }

    private JobFixture setPodStatus(String name, String status) {
        String node = WireValues.textOr(controller.get(Pod.class, name).nodeName(), HEALTHY_NODE);
        return editPod(name, "{spec: {nodeName: '%s'}, status: %s}".formatted(node, status));
    }

    /** Sets every pod Running, but not ready. */
    JobFixture runAllPods() {
        return runUntilIdle().setAllPhases("Running").runUntilIdle();
    }

    /** Makes each new pod ready, until the controller creates no more. */
    JobFixture startPods() {
        while (true) {
            String[] created =
                    runUntilIdle().pods().keySet().stream().filter(this::isNew).toArray(String[]::new);
            if (created.length == 0) {
                return this;
            }
            markReady(created);
        }
    }

    /** Starts the pod's deletion, with 30 s of grace. The pod stays until {@link #delete}. */
    JobFixture terminate(String name) {

        return editPod(
                name, "{metadata: {deletionTimestamp: '%s'}}".formatted(WireValues.formatTime(now().plusSeconds(30))));
    }

    /** As under a real kubelet, a running pod that is deleted fails before it is removed. */
    JobFixture delete(String name) {
        if (terminate(name).controller.get(Pod.class, name).phase().equals("Running")) {
            setPhase("Failed", name);
        }
        return forceDelete(name);
    }

    JobFixture forceDelete(String name) {
        controller.remove(controller.get(Pod.class, name));
        return this;
    }

    // Results

    SteppedController controller() {
        return controller;
    }

    Instant now() {
        return controller.now();
    }

    JsonNode job() {
        return job.json();
    }

    boolean isDeleted() {
        return controller.cluster().store().latest(job).isEmpty();
    }

    /** Null until the controller has written one. */
    JobStatus status() {
        return job.as(Job.class).orElseThrow().getStatus();
    }

    /** The phase and the reason, as in "Pending Starting". */
    String state() {
        return status().state().phase() + " " + status().state().reason();
    }

    String message() {
        return status().state().message();
    }

    /** Null if there is none. */
    PodGroup podGroup() {
        return storedPodGroup().flatMap(group -> group.as(PodGroup.class)).orElse(null);
    }

    private Optional<StoredObject> storedPodGroup() {
        return controller.cluster().store().stream(PodGroup.class).findFirst();
    }

    Map<String, ObjectNode> pods() {
        return controller.byName(Pod.class);
    }

    /** Whether the pod exists, and nothing has changed its status since its creation. */
    boolean isNew(String pod) {
        return controller
                .cluster()
                .store()
                .find(Pod.class, StoredObject.key(SteppedController.NAMESPACE, pod))
                .filter(stored -> stored.status().equals(NEW_POD_STATUS))
                .isPresent();
    }

    /** The claims and the plugins' objects, by kind and name, as in "Service j". */
    Map<String, ObjectNode> dependents() {
        Map<String, ObjectNode> dependents = new TreeMap<>();
        for (DependentResource.Kind kind : DependentResource.Kind.values()) {
            controller.byName(kind.type()).forEach((name, json) -> dependents.put(kind.key(name), json));
        }
        return dependents;
    }

    Set<String> commands() {
        return controller.byName(Command.class).keySet();
    }

    List<EventContent> events() {
        return controller.events();
    }

    /** Every write that has been sent, including those that failed. A test may clear it. */
    List<JobAction> writes() {
        return writes;
    }

    long countWrites(Class<? extends JobAction> kind) {
        return writes.stream().filter(kind::isInstance).count();
    }

    /** The name of each pod that was ever created, as often as it was, sorted. */
    List<String> createdPods() {
        return writes.stream()
                .flatMap(action -> action instanceof JobAction.CreatePod pod ? Stream.of(pod.name()) : Stream.empty())
                .sorted()
                .toList();
    }
}
