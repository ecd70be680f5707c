package io.merapi.cli.jobs;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.apiserver.AccessReviewer;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.OwnerLookup;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.apiserver.ShippedRoles;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.JobTimeLimit;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import io.merapi.client.transport.ApiPath;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kubectl merapi jobs: lists vcjobs, and the PodGroups that do not belong to one. */
@Command(name = "jobs", description = "List the vcjobs, and the PodGroups of other workloads such as Spark or Ray.")
public final class JobsCommand implements Runnable {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "List the jobs of all namespaces.")
    boolean allNamespaces;

    @Option(
            names = {"-q", "--queue"},
            paramLabel = "NAME",
            description = "List only the jobs of this queue.")
    @Nullable
    String queue;

    @Option(
            names = {"-u", "--user"},
            paramLabel = "NAME",
            description = "List only the jobs of this user, as the column USER names them.")
    @Nullable
    String user;

    @Option(names = "--mine", description = "List only your own jobs.")
    boolean mine;

    @Option(
            names = {"-l", "--selector"},
            paramLabel = "LABELS",
            description = "List only the jobs that match this label selector, such as team=vision.")
    String selector = "";

    public JobsCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        ResourceClient client = clusterOptions.api();
        String namespace = allNamespaces ? "" : clusterOptions.namespace();
        List<StoredObject> groups;
        var objects = new ArrayList<StoredObject>();
        try {
            objects.addAll(client.list(Job.class, namespace, ResourceClient.labelSelector(selector)));
            groups = listGroups(client, namespace);
            groups.stream()
                    .filter(group -> JobSummary.ownerJobKey(group).isEmpty())
                    .forEach(objects::add);
        } catch (ApiStatusException e) {
            if (!e.isForbidden() || !allNamespaces) {
                throw e;
            }
            // A vcjob has a PodGroup from its submission until it ends, and ordinary users may list those everywhere.
            groups = client.list(PodGroup.class, "", ResourceClient.labelSelector(selector));
            objects.addAll(groups);
            terminal.errorLine(
                    "You may not list the vcjobs of all namespaces, so their PodGroups are shown. Jobs that have ended have none.");
        }
        objects.removeIf(object ->
                queue != null && !queue.equals(WireValues.textOr(object.text("/spec/queue"), Keys.DEFAULT_QUEUE)));
        Stream.concat(Stream.ofNullable(user), mine ? Stream.of(new AccessReviewer(client).username()) : Stream.empty())
                .map(Users::shortened)
                .forEach(name ->
                        objects.removeIf(object -> !JobSummary.userOf(object).equals(name)));
        List<JobSummary> jobs = JobSummary.allIn(new ClusterSnapshot(
                client.now(),
                ClusterSnapshot.SchedulerSettings.BUILT_IN,
                new OwnerLookup(client).withTopOwners(objects)));
        Map<String, Map<String, Long>> devices = jobs.isEmpty() ? Map.of() : devicesOf(client, namespace, groups);
        format.print(
                terminal,
                HistoryColumns.addTo(withDevices(OutputFormat.asList(objects.stream()), jobs, devices), jobs),
                () -> {
                    if (jobs.isEmpty()) {
                        terminal.errorLine(
                                "No jobs found" + (allNamespaces ? "." : " in " + namespace + " namespace."));
                    } else {
                        show(jobs, devices, timeLeft(objects, jobs, client.now()), client.now());
                    }
                });
    }

    private List<StoredObject> listGroups(ResourceClient client, String namespace) {
        try {
            return client.list(PodGroup.class, namespace, ResourceClient.labelSelector(selector));
        } catch (ApiStatusException e) {
            if (!e.isForbidden()) {
                throw e;
            }
            terminal.errorLine("Hidden from you: podgroups. "
                    + ShippedRoles.adviceToList(
                            List.of("podgroups"), allNamespaces ? ShippedRoles.CLUSTER_VIEWER : ShippedRoles.VIEWER));
            return List.of();
        }
    }

    /**
     * Nodes are read only if a pod may have a device, which keeps the command quick for other jobs. It is empty if the
     * user may not list all that the amounts depend on.
     */
    private Map<String, Map<String, Long>> devicesOf(
            ResourceClient client, String namespace, List<StoredObject> groups) {
        List<StoredObject> pods = listPodsWithDevices(client, namespace);
        if (groups.isEmpty() || pods.isEmpty()) {
            return Map.of();
        }
        boolean withClaims = pods.stream()
                .anyMatch(pod -> pod.status().has("extendedResourceClaimStatus")
                        || pod.spec().has("resourceClaims"));
        ClusterLister listing =
                clusterOptions.listCluster(withClaims ? SchedulingKinds.HARDWARE : List.of(Node.class, GpuKind.class));
        if (!listing.listings().stream().allMatch(each -> listing.shows(each.kind(), namespace))) {
            terminal.errorLine("The jobs' GPUs are not shown. " + String.join(" ", listing.notes()));
            return Map.of();
        }
        ClusterSnapshot hardware = listing.snapshot();
        var cluster = new ClusterSnapshot(
                hardware.time(),
                hardware.schedulerSettings(),
                Stream.of(hardware.all(), groups, pods).flatMap(List::stream).toList());
        return JobDevices.of(cluster, cluster.usage());
    }

    private static List<StoredObject> listPodsWithDevices(ResourceClient client, String namespace) {
        try {
            return client
                    .list(
                            Pod.class,
                            namespace,
                            "&fieldSelector="
                                    + ApiPath.escape("spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"))
                    .stream()
                    .filter(JobDevices::mayHaveAny)
                    .toList();
        } catch (ApiStatusException e) {
            if (!e.isForbidden()) {
                throw e;
            }
            return List.of();
        }
    }

    /** The items stay as the API server has them, so the amounts are a field of the list. */
    private static ObjectNode withDevices(
            ObjectNode list, List<JobSummary> jobs, Map<String, Map<String, Long>> devices) {
        for (JobSummary job : jobs) {
            if (devices.containsKey(job.id())) {
                ObjectNode amounts = list.withArrayProperty("allocated")
                        .addObject()
                        .put("namespace", job.namespace())
                        .put("name", job.kindAndName())
                        .putObject("resources");
                devices.get(job.id())
                        .forEach((resource, amount) -> amounts.put(resource, Quantities.format(resource, amount)));
            }
        }
        return list;
    }

    /** By {@link JobSummary#id}, for the jobs that have started under a time limit and are not over. */
    private static Map<String, String> timeLeft(List<StoredObject> objects, List<JobSummary> jobs, Instant now) {
        var left = new HashMap<String, String>();
        for (StoredObject object : objects) {
            boolean vcjob = object.kind() == Job.class;
            JobTimeLimit.of(vcjob ? object : null, vcjob ? null : object, now)
                    .ifPresent(limit -> left.put(
                            (vcjob ? JobSummary.ofJob(object, null) : JobSummary.ofGroup(object)).id(),
                            OutputFormat.duration(limit.left().toSeconds())));
        }
        jobs.stream().filter(JobSummary::isOver).map(JobSummary::id).forEach(left::remove);
        return left;
    }

    /** The columns from GPU to PART are there only if some job has a value for them. */
    private void show(
            List<JobSummary> jobs, Map<String, Map<String, Long>> devices, Map<String, String> timeLeft, Instant now) {
        Map<String, Function<JobSummary, Object>> columns = new LinkedHashMap<>();
        if (allNamespaces) {
            columns.put("NAMESPACE", JobSummary::namespace);
        }
        columns.put("NAME", job -> job.kind().equals("vcjob") ? job.name() : job.workload());
        Map<String, Long> rowsOfWorkload = jobs.stream()
                .collect(Collectors.groupingBy(job -> job.namespace() + " " + job.workload(), Collectors.counting()));
        columns.put("QUEUE", JobSummary::queue);
        columns.put("STATUS", JobSummary::phase);
        columns.put("RUNNING", JobSummary::running);
        columns.put("MIN", JobSummary::minimum);
        columns.put("AGE", job -> OutputFormat.age(job.created(), now));
        columns.put("USER", JobSummary::user);
        columns.put("REASON", JobSummary::reason);
        columns.put("GPU", job -> JobDevices.gpus(devices.getOrDefault(job.id(), Map.of())));
        columns.put("DEVICES", job -> JobDevices.deviceClasses(devices.getOrDefault(job.id(), Map.of())));
        columns.put("TIME-LEFT", job -> timeLeft.getOrDefault(job.id(), "-"));
        columns.put("OWNER", job -> WireValues.textOr(job.owner(), "-"));
        columns.put(
                "PART",
                job -> rowsOfWorkload.getOrDefault(job.namespace() + " " + job.workload(), 1L) > 1 ? job.part() : "-");
        for (String optional : List.of("GPU", "DEVICES", "TIME-LEFT", "OWNER", "PART")) {
            columns.computeIfPresent(
                    optional, (_, cell) -> jobs.stream().map(cell).allMatch("-"::equals) ? null : cell);
        }
        if (jobs.stream().anyMatch(HistoryColumns::waitsAgain)) {
            columns.put("WAITING", job -> HistoryColumns.waiting(job, now));
        }
        if (!jobs.stream().map(HistoryColumns::lastCause).allMatch("-"::equals)) {
            columns.put("HISTORY", HistoryColumns::lastCause);
        }
        if (format.isWide()) {
            columns.put("MESSAGE", JobSummary::message);
        }
        terminal.table(
                "",
                String.join(" ", columns.keySet()),
                jobs.stream()
                        .map(job -> columns.values().stream()
                                .map(cell -> cell.apply(job))
                                .toList())
                        .toList());
    }
}
