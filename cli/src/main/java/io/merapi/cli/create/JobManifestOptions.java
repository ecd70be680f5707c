package io.merapi.cli.create;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.SchedulingKinds;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags of kubectl create vcjob that describe the job, and the manifest that follows from them. */
public final class JobManifestOptions {
    @Parameters(index = "0", paramLabel = "NAME", description = "The job's name.")
    String name;

    @Parameters(
            index = "1..*",
            paramLabel = "COMMAND",
            description = "The command that each pod runs, given after --. Defaults to the image's command.")
    List<String> command = new ArrayList<>();

    @Option(
            names = "--image",
            paramLabel = "IMAGE",
            description = "The container image of the pods. It is required, except with --from.")
    String image;

    @Option(names = "--replicas", paramLabel = "N", description = "The number of pods. Defaults to 1.")
    int replicas = 1;

    @Option(
            names = "--min-available",
            paramLabel = "N",
            description = "How many pods must start together. Defaults to all of them, and 0 also means all.")
    @Nullable
    Integer minAvailable;

    @Option(
            names = "--queue",
            paramLabel = "NAME",
            description = "The job's queue. Defaults to the namespace's queue, or else the queue named default.")
    @Nullable
    String queue;

    @Option(names = "--cpu", paramLabel = "AMOUNT", description = "The CPU request of each pod, such as 4 or 500m.")
    @Nullable
    String cpu;

    @Option(names = "--memory", paramLabel = "AMOUNT", description = "The memory request of each pod, such as 8Gi.")
    @Nullable
    String memory;

    @Option(
            names = "--gpus",
            paramLabel = "N",
            description = "The number of GPUs for each pod. The scheduler chooses the vendor and the kind.")
    int gpus;

    @Option(
            names = "--gpu-memory",
            paramLabel = "AMOUNT",
            description = "The memory that each GPU must have, such as 12Gi. Without --gpus, each pod gets one GPU.")
    @Nullable
    String gpuMemory;

    @Option(
            names = "--gpu-resource",
            paramLabel = "NAME",
            description = "Ask for the GPUs by a vendor's resource name, such as nvidia.com/gpu.")
    String gpuResource = Keys.ANY_GPU;

    @Option(
            names = "--mix-gpu-kinds",
            description = "Let the pods have different kinds of GPU, also of different vendors.")
    boolean mixGpuKinds;

    @Option(
            names = "--mix-gpu-vendors",
            description = "Let the tasks of a job with a framework plugin have GPUs of different vendors. With"
                    + " =false, all pods get one vendor, also under --mix-gpu-kinds.")
    @Nullable
    Boolean mixGpuVendors;

    @Option(
            names = "--share-gpu-cards",
            description = "Let several of the job's pods share one GPU card. By default, pods that start together do"
                    + " not.")
    @Nullable
    Boolean shareGpuCards;

    @Option(
            names = "--arch",
            split = ",",
            paramLabel = "ARCH",
            description = "The CPU architectures that the image supports, such as amd64,arm64.")
    List<String> architectures = new ArrayList<>();

    @Option(names = "--priority-class", paramLabel = "NAME", description = "The job's PriorityClass.")
    @Nullable
    String priorityClass;

    @Option(
            names = "--running-estimate",
            paramLabel = "DURATION",
            description =
                    "How long the job is expected to run, such as 90m. This allows backfill, and raises a queue's default time limit.")
    @Nullable
    Duration runningEstimate;

    @Option(
            names = "--active-deadline",
            paramLabel = "DURATION",
            description =
                    "The job's time limit, such as 8h: it fails when it has run for that long. Defaults to its queue's limit, if there is one.")
    @Nullable
    Duration activeDeadline;

    @Option(
            names = "--max-retry",
            paramLabel = "N",
            description = "How many attempts a job with a framework's plugin has, if its pods fail. Defaults to 3.")
    @Nullable
    Integer maxRetry;

    @Option(
            names = "--plugin",
            paramLabel = "PLUGIN",
            description =
                    "A job plugin and its arguments, such as 'pytorch --port=29500'. Repeat the flag for more"
                            + " plugins. A framework's plugin also gets the tasks that it needs, and policies that restart the job when a rank is lost.")
    List<String> plugins = new ArrayList<>();

    public JobManifestOptions(String name, String image) {
        this.name = name;
        this.image = image;
    }

    public ObjectNode manifest() {
        validate();
        ObjectNode job = SchedulingKinds.newObject(Job.class, name);
        ObjectNode spec = job.putObject("spec")
                .put("minAvailable", minAvailable == null || minAvailable == 0 ? replicas : minAvailable);
        Optional.ofNullable(queue).ifPresent(chosen -> spec.put("queue", chosen));
        Optional.ofNullable(maxRetry).ifPresent(attempts -> spec.put("maxRetry", attempts));
        Optional.ofNullable(priorityClass).ifPresent(chosen -> spec.put("priorityClassName", chosen));
        Optional.ofNullable(runningEstimate).ifPresent(time -> spec.put("runningEstimate", GoDurations.format(time)));
        // Without this annotation, admission replaces the queue "default" with the namespace's queue.
        if (Keys.DEFAULT_QUEUE.equals(queue)) {
            job.withObject("/metadata/annotations").put(Keys.QUEUE_CHOICE, queue);
        }
        if (activeDeadline != null) {
            job.withObject("/metadata/annotations").put(Keys.ACTIVE_DEADLINE, GoDurations.format(activeDeadline));
        }
        if (mixGpuKinds) {
            job.withObject("/metadata/annotations").put(Keys.MIX_GPU_KINDS, "true");
        }
        if (mixGpuVendors != null) {
            job.withObject("/metadata/annotations").put(Keys.MIX_GPU_VENDORS, mixGpuVendors.toString());
        }
        if (shareGpuCards != null) {
            job.withObject("/metadata/annotations").put(Keys.SHARE_GPU_CARDS, shareGpuCards.toString());
        }
        if (!architectures.isEmpty()) {
            job.withObject("/metadata/annotations").put(Keys.ARCHITECTURES, String.join(",", architectures));
        }
        for (String plugin : plugins) {
            List<String> words = wordsOf(plugin);
            words.stream().skip(1).forEach(spec.withObjectProperty("plugins").putArray(words.getFirst())::add);
        }
        new TaskLayout(spec, container(), replicas).addTasks();
        return job;
    }

    /** For flags that are valid, but unlikely to do what the user means. */
    List<String> warnings() {
        List<JobPlugin> frameworks = plugins.stream()
                .flatMap(plugin -> JobPlugin.of(wordsOf(plugin).getFirst()).stream())
                .filter(JobPlugin::isFramework)
                .toList();
        if (frameworks.isEmpty() && maxRetry != null) {
            return List.of(
                    "without a framework's --plugin no pod is restarted when it fails, whatever --max-retry says");
        }
        // Ray works with any number of workers.
        if (frameworks.stream().anyMatch(framework -> framework != JobPlugin.RAY)
                && minAvailable != null
                && minAvailable > 0
                && minAvailable < replicas) {
            return List.of("the plugin tells each pod that there are " + replicas
                    + ", so unless the program is elastic, " + minAvailable
                    + " pods would hold their resources and wait for the others; leave out --min-available");
        }
        return List.of();
    }

    private static List<String> wordsOf(String plugin) {
        return List.of(plugin.strip().split("\\s+", -1));
    }

    private void validate() {
        if (image.isEmpty()) {
            throw new CommandException("--image is required, unless --from names a CronJob to run");
        }
        if (maxRetry != null && maxRetry < 1) {
            throw new CommandException("--max-retry counts attempts, so it must be at least 1, not " + maxRetry);
        }
        if (replicas < 1 || gpus < 0) {
            throw new CommandException(
                    replicas < 1 ? "--replicas must be at least 1, not " + replicas : "--gpus may not be negative");
        }
        if (minAvailable != null && (minAvailable < 0 || minAvailable > replicas)) {
            throw new CommandException(
                    "--min-available must be from 0 to --replicas, which is " + replicas + ", not " + minAvailable);
        }
        if (activeDeadline != null && !activeDeadline.isPositive()) {
            throw new CommandException("--active-deadline must be above 0, such as 8h");
        }
        if (gpuMemory != null && !gpuResource.equals(Keys.ANY_GPU)) {
            throw new CommandException(
                    "--gpu-memory chooses among kinds of GPU, so it does not go with --gpu-resource");
        }
    }

    private ObjectNode container() {
        ObjectNode container = Json.object().put("name", "main").put("image", image);
        command.forEach(word -> container.withArrayProperty("command").add(word));
        putResource(container, "requests", Quantities.CPU, "--cpu", cpu);
        putResource(container, "requests", Quantities.MEMORY, "--memory", memory);
        putResource(
                container,
                "limits",
                gpuResource,
                "--gpus",
                gpus > 0 || gpuMemory != null ? Integer.toString(Math.max(1, gpus)) : null);
        putResource(container, "limits", Keys.GPU_MEMORY, "--gpu-memory", gpuMemory);
        return container;
    }

    private static void putResource(
            ObjectNode container, String list, String resource, String flag, @Nullable String amount) {
        if (amount == null) {
            return;
        }
        BigDecimal value;
        try {
            value = Quantities.parse(amount);
        } catch (IllegalArgumentException e) {
            throw new CommandException(flag + ": " + e.getMessage(), e);
        }
        if (flag.endsWith("memory") && value.compareTo(BigDecimal.valueOf(1 << 20)) < 0) {
            throw new CommandException(flag + ": " + WireValues.quote(amount)
                    + " is less than a mebibyte; give it a unit such as Mi or Gi");
        }
        container.withObject("/resources/" + list).put(resource, amount);
    }
}
