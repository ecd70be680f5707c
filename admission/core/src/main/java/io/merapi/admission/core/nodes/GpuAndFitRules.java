package io.merapi.admission.core.nodes;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.admission.core.queue.QueueResourceField;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.api.gpu.GpuRequest;
import java.util.List;
import java.util.stream.Stream;

/**
 * Denies a GPU request that no GpuKind can satisfy, and warns of GPU settings with no effect and of gangs that cannot
 * fit.
 */
public final class GpuAndFitRules {
    private static final List<String> VENDORS = List.of("amd", "intel", "nvidia");
    private static final int MAX_NAMES_REPORTED = 20;

    private GpuAndFitRules() {}

    /**
     * Updates are not checked, since a job must stay editable after a GpuKind is deleted. One that edits the resources
     * is passed in again as a new job.
     */
    public static ValidationResult checkJob(AdmissionRequest request, QueueSnapshot queues, NodeInventory inventory) {
        var result = new ValidationResult();
        if (request.isUpdate() || !JobSizeLimits.isWithinLimits(request, new ValidationResult())) {
            return result;
        }
        warnOfUnused(
                FieldPath.ANNOTATIONS,
                request.object(),
                "has no effect on a job; it belongs on the template of a task",
                result);
        SpecReader.read(request.object(), JobSpec.class).ifPresent(spec -> {
            for (int position = 0; position < spec.tasks().size(); position++) {
                checkTask(JobSizeLimits.TASKS.at(position).at("template"), request.object(), inventory, result);
            }
            if (result.allowed()) {
                GpuVendorRules.check(request.object(), spec, inventory.gpuKinds(), result);
            }
            if (result.allowed()) {
                new GangFitWarnings(request.object(), spec, queues, inventory).check(result);
            }
        });
        return result;
    }

    public static ValidationResult checkQueue(AdmissionRequest request, NodeInventory inventory) {
        var result = new ValidationResult();
        for (QueueResourceField resourceList : QueueResourceField.values()) {
            resourceList.field().valueIn(request.object()).forEachEntry((resource, _) -> {
                FieldPath field = resourceList.field().key(resource);
                if (resource.startsWith(Keys.GPU_OF_KIND) && request.changes(field)) {
                    warnOfUnknown(
                            field,
                            Stream.of(resource.substring(Keys.GPU_OF_KIND.length())),
                            "GpuKind",
                            inventory.gpuKindNames(),
                            result);
                }
            });
        }
        return result;
    }

    private static void checkTask(FieldPath template, JsonNode job, NodeInventory inventory, ValidationResult result) {
        FieldPath annotations = template.at("metadata").at("annotations");
        GpuPodTemplate gpu;
        try {
            gpu = GpuPodTemplate.of(template.valueIn(job)).orElse(null);
        } catch (IllegalArgumentException e) {
            result.deny(template, MessageText.reason(e));
            return;
        }
        if (gpu == null) {
            VgpuFit.unsupported(template.valueIn(job))
                    .ifPresent(cause -> result.warn(
                            template,
                            "the job will wait: a pod has " + cause + ", which the scheduler does not support"));
            warnOfUnused(annotations, job, "has no effect, since no container asks for " + Keys.ANY_GPU, result);
            return;
        }
        GpuRequest request = gpu.request();
        warnOfMistakes(template, gpu, inventory, result);
        if (request.eligibleKinds(inventory.gpuKinds()).isEmpty()) {
            // A GpuKind whose memory is unknown may turn out to have enough once a node of that kind joins.
            boolean memoryMayBeEnough =
                    inventory.gpuKinds().stream().anyMatch(gpuKind -> request.mayUse(gpuKind) && gpuKind.memory() == 0);
            if (memoryMayBeEnough) {
                result.warn(template, "the job will wait: " + request.explainNoEligibleKind(inventory.gpuKinds()));
            } else {
                result.deny(template, "can have no GPU: " + request.explainNoEligibleKind(inventory.gpuKinds()));
            }
        }
    }

    /** Warns of names and sizes that are probably wrong, in the template or pod at that path. */
    public static void warnOfMistakes(
            FieldPath template, GpuPodTemplate gpu, NodeInventory inventory, ValidationResult result) {
        FieldPath annotations = template.at("metadata").at("annotations");
        GpuRequest request = gpu.request();
        warnOfUnknown(
                annotations.key(Keys.GPU_KINDS), request.kinds().stream(), "GpuKind", inventory.gpuKindNames(), result);
        warnOfUnknown(
                annotations,
                gpu.vendorsAndKindsNamed().stream(),
                "vendor or GpuKind",
                Stream.of(
                                VENDORS.stream(),
                                inventory.gpuKindNames().stream(),
                                inventory.gpuKinds().stream()
                                        .map(gpuKind -> gpuKind.spec().vendor()))
                        .flatMap(names -> names)
                        .distinct()
                        .toList(),
                result);
        if (0 < request.memory() && request.memory() < 1 << 20) {
            result.warn(
                    template.equals(FieldPath.ROOT) ? FieldPath.SPEC : template,
                    Keys.GPU_MEMORY + " counts bytes; did you mean " + request.memory() + "Gi?");
        }
    }

    private static void warnOfUnused(FieldPath annotations, JsonNode job, String reason, ValidationResult result) {
        annotations.valueIn(job).forEachEntry((key, _) -> {
            if (key.equals(Keys.GPU_KINDS) || key.startsWith(Keys.GPU_IMAGE) || key.startsWith(Keys.GPU_ENV)) {
                result.warn(annotations.key(key), reason);
            }
        });
    }

    private static void warnOfUnknown(
            FieldPath field, Stream<String> names, String what, List<String> known, ValidationResult result) {
        names.filter(name -> !known.contains(name))
                .limit(MAX_NAMES_REPORTED)
                .forEach(name ->
                        result.warn(field, MessageText.quote(name) + " is no " + what + Names.didYouMean(name, known)));
    }
}
