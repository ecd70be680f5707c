package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.jobs.JobDevices;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.cli.resize.ResourceEdit;
import io.merapi.cli.simulate.AdmittedGpuPod;
import io.merapi.cli.simulate.ClusterEdits;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.cache.WaitReason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Searches for changes to what a workload has of GPUs: another kind, less memory, a mix, or a shared card. */
record GpuRemedies(
        ClusterSnapshot cluster,
        ExplainedWorkload workload,
        RemedySimulator simulator,
        KubectlRemedyFactory kubectl,
        JobRemedies jobs) {
    /** The workloads whose pod template may be edited. */
    private static final Set<String> EDITABLE_TEMPLATES = Set.of("deployment", "statefulset");

    /** The workloads whose annotations pass to their automatic PodGroups. */
    private static final Set<String> INHERITED_FROM = Set.of("deployment", "replicaset", "statefulset", "job.batch");

    /** Lowers all tasks together, because the tasks of one job usually ask for the same. */
    Optional<WaitExplanation.Suggestion> lessMemory() {
        return jobs.notStartedJob()
                .map(job -> {
                    List<JobRemedies.ContainerRequest> requests = JobRemedies.containerRequests(job).stream()
                            .filter(request -> request.resource().equals(Keys.GPU_MEMORY))
                            .toList();
                    long most = requests.stream()
                            .mapToLong(JobRemedies.ContainerRequest::amount)
                            .max()
                            .orElse(0);
                    return below(most, bytes -> kubectl.resize(describe(bytes), job, lowerTo(bytes, requests, job)));
                })
                .orElseGet(this::lessMemoryInTemplate);
    }

    private static List<ResourceEdit> lowerTo(
            long bytes, List<JobRemedies.ContainerRequest> requests, StoredObject job) {
        return requests.stream().allMatch(request -> request.amount() >= bytes)
                ? List.of(new ResourceEdit("", "", Keys.GPU_MEMORY, format(bytes)))
                : requests.stream()
                        .filter(request -> request.amount() > bytes)
                        .map(request -> request.changeTo(format(bytes), job))
                        .toList();
    }

    /** Only while none of the workload's pods has a node, because a new template replaces them all. */
    private Optional<WaitExplanation.Suggestion> lessMemoryInTemplate() {
        List<StoredObject> pods = pods().filter(pod -> !pod.isFinished()).toList();
        if (pods.isEmpty()
                || workload.object().kind() == Pod.class
                || pods.stream().anyMatch(StoredObject::occupiesNode)
                || !EDITABLE_TEMPLATES.contains(workload.displayName().split("/", 2)[0])) {
            return Optional.empty();
        }
        return AdmittedGpuPod.of(pods.getFirst())
                .flatMap(first -> below(first.request().memory(), bytes -> {
                    String amount = Keys.GPU_MEMORY + "=" + format(bytes);
                    return new Remedy(
                            describe(bytes),
                            List.of(kubectl.command(
                                    "set",
                                    "resources",
                                    workload.displayName(),
                                    "-n",
                                    workload.object().namespace(),
                                    "-c",
                                    first.containerName(),
                                    "--limits=" + amount,
                                    "--requests=" + amount)),
                            simulation -> resubmit(pods, simulation, _ -> bytes),
                            RequiredAccess.toPatchWorkload(workload.object().namespace(), workload.displayName()));
                }));
    }

    private Optional<WaitExplanation.Suggestion> below(long bytes, LongFunction<Remedy> remedy) {
        long unit = JobRemedies.stepSize(Keys.GPU_MEMORY, bytes);
        long steps = Math.ceilDiv(bytes, unit) - 1;
        return steps < 1 ? Optional.empty() : simulator.mildestThatWorks(steps, 1, step -> remedy.apply(step * unit));
    }

    private static String describe(long bytes) {
        return "fits with at most " + format(bytes) + " " + Keys.GPU_MEMORY + " for each pod";
    }

    private static String format(long bytes) {
        return Quantities.format(Quantities.MEMORY, bytes);
    }

    /** A mix within one vendor is tried first, because it needs no other image. */
    Optional<WaitExplanation.Suggestion> allowMix() {
        StoredObject job = workload.job();
        String ofVendors = "GPUs of several vendors, if its images and its framework work across them";
        if (workload.status().reason().equals(WaitReason.Code.MIXED_GPU_VENDORS.wire())) {
            return simulator.tryRemedy(Remedy.combine(
                    "fits with " + ofVendors,
                    waitingPods()
                            .flatMap(pod -> annotate(pod, "", Map.of(Keys.MIX_GPU_VENDORS, "true")).stream())
                            .toList()));
        }
        if (job == null
                || JobRemedies.containerRequests(job).stream()
                        .noneMatch(request -> request.resource().equals(Keys.ANY_GPU))) {
            return Optional.empty();
        }
        return simulator.firstThatWorks(Stream.of(
                        annotate(
                                job,
                                "fits with several kinds of GPU of one vendor",
                                Map.of(Keys.MIX_GPU_KINDS, "true", Keys.MIX_GPU_VENDORS, "false")),
                        annotate(job, "fits with " + ofVendors, Map.of(Keys.MIX_GPU_VENDORS, "true")),
                        annotate(
                                job,
                                "fits with " + ofVendors,
                                Map.of(Keys.MIX_GPU_KINDS, "true", Keys.MIX_GPU_VENDORS, "true")))
                .flatMap(Optional::stream));
    }

    Optional<WaitExplanation.Suggestion> shareCards() {
        StoredObject group = workload.group();
        if (group == null
                || (workload.job() == null
                        ? pods().noneMatch(JobDevices::mayHaveAny)
                        : !JobDevices.mayHaveAny(workload.job()))) {
            return Optional.empty();
        }
        String change = "fits if its pods may share a card, which collective libraries such as NCCL do not support";
        Optional<Remedy> remedy = jobs.editable()
                .map(object -> annotate(object, change, Map.of(Keys.SHARE_GPU_CARDS, "true")))
                .orElseGet(() -> annotateOwner(group, change));
        return simulator.firstThatWorks(remedy.stream());
    }

    /** Empty if the object has these values already. */
    private Optional<Remedy> annotate(StoredObject object, String change, Map<String, String> annotations) {
        if (annotations.entrySet().stream()
                .allMatch(each -> object.annotation(each.getKey()).equals(each.getValue()))) {
            return Optional.empty();
        }
        String[] arguments = Stream.concat(
                        Stream.of("--overwrite"),
                        new TreeMap<>(annotations).entrySet().stream().map(String::valueOf))
                .toArray(String[]::new);
        return Optional.of(new Remedy(
                change,
                List.of(kubectl.commandOn(object, List.of("annotate"), arguments)),
                simulation -> simulation.patch(
                        object, KubectlRemedyFactory.patchSetting("/metadata/annotations", annotations))));
    }

    /** An automatic PodGroup inherits the annotation from its workload, unless its pods have their own. */
    private Optional<Remedy> annotateOwner(StoredObject group, String change) {
        String owner = WorkloadNames.ownersOf(group).owners().stream()
                .map(WorkloadRef::toString)
                .filter(name -> INHERITED_FROM.contains(name.split("/", 2)[0]))
                .reduce((_, deployment) -> deployment)
                .orElse("");
        if (owner.isEmpty()
                || !AutoGroupPlanner.isAutomatic(group.name())
                || pods().anyMatch(pod -> !pod.annotation(Keys.SHARE_GPU_CARDS).isEmpty())) {
            return Optional.empty();
        }
        return annotate(group, change, Map.of(Keys.SHARE_GPU_CARDS, "true"))
                .map(remedy -> new Remedy(
                        change,
                        List.of(kubectl.command(
                                "annotate",
                                owner,
                                "-n",
                                group.namespace(),
                                "--overwrite",
                                Keys.SHARE_GPU_CARDS + "=true")),
                        remedy.edit(),
                        RequiredAccess.toPatchWorkload(group.namespace(), owner)));
    }

    /** No command is suggested, because only the pods' owner knows what deleting them costs. */
    Optional<WaitExplanation.Suggestion> recreatePods() {
        List<StoredObject> pods =
                waitingPods().filter(pod -> AdmittedGpuPod.of(pod).isPresent()).toList();
        return pods.isEmpty()
                ? Optional.empty()
                : simulator.tryRemedy(new Remedy(
                        "fits if its waiting pods are created again, so that their kind of GPU is chosen anew",
                        List.of(),
                        simulation -> resubmit(
                                pods, simulation, admitted -> admitted.request().memory())));
    }

    private static void resubmit(
            List<StoredObject> pods, ClusterEdits simulation, ToLongFunction<AdmittedGpuPod> memory) {
        pods.forEach(simulation::remove);
        pods.forEach(pod -> AdmittedGpuPod.of(pod)
                .ifPresent(admitted -> simulation.apply(
                        new StoredObject(Pod.class, admitted.asSubmitted(memory.applyAsLong(admitted))))));
    }

    private Stream<StoredObject> waitingPods() {
        return pods().filter(pod -> pod.nodeName().isEmpty() && !pod.isFinished());
    }

    private Stream<StoredObject> pods() {
        return workload.podsIn(cluster);
    }
}
