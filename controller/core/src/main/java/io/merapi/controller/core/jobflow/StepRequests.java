package io.merapi.controller.core.jobflow;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.flow.FlowStep;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.controller.core.jobowner.JobOwnerAction;
import io.merapi.controller.core.jobowner.OwnedJob;
import io.merapi.controller.core.write.EventContent;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/**
 * Passes the cancellation or the retry of a JobFlow on to the jobs of its steps. A job that has got a request keeps its
 * value, so a controller that starts again half way gives no job the same request twice.
 */
public final class StepRequests {
    /** Job annotation: a digest of the spec that the step had when its job was created. */
    static final String STEP_REVISION = "merapi.io/step-revision";

    private StepRequests() {}

    public static ObjectNode jobSpec(FlowStep step, JobTemplate template) {
        return step.jobSpec(Json.MAPPER.valueToTree(template.getSpec()));
    }

    static String revision(ObjectNode jobSpec) {
        return UUID.nameUUIDFromBytes(Json.text(jobSpec).getBytes(UTF_8)).toString();
    }

    /** The flow's retry that is still to be carried out. A cancellation overrides it. */
    static Optional<String> retryOf(JobFlow flow) {
        return CancelAndRetry.retryRequest(flow.getMetadata())
                .filter(_ -> !CancelAndRetry.isCancelled(flow.getMetadata()));
    }

    static List<JobOwnerAction> cancel(List<OwnedJob> jobs) {
        return jobs.stream()
                .filter(job -> !job.isTerminating()
                        && !CancelAndRetry.isCancelled(job.job().getMetadata())
                        && CancelAndRetry.canCancel(job.phase().orElse(JobPhase.PENDING)))
                .map(job -> annotate(job, CancelAndRetry.cancelling(job.ref().uid()), CancelAndRetry.CANCELLED))
                .toList();
    }

    /**
     * A job is retried in place, which keeps its history and its volumes. If its step has been corrected since, it is
     * replaced, because most of a job's spec cannot change, unless that would delete volumes. {@code currentSpec} gives the step's spec by its job's name.
     */
    static List<JobOwnerAction> retry(
            String request, List<OwnedJob> jobs, Function<String, Optional<ObjectNode>> currentSpec) {
        return jobs.stream()
                .filter(job -> !job.isTerminating()
                        && CancelAndRetry.canRetry(job.job())
                        && !CancelAndRetry.retryRequest(job.job().getMetadata()).equals(Optional.of(request)))
                .map(job -> currentSpec
                                .apply(job.name())
                                .filter(spec -> isOutdated(job.job(), spec) && !ownsVolumes(job.job()))
                                .isPresent()
                        ? job.delete(CancelAndRetry.RETRIED, "to create it again from its changed template or patch")
                        : annotate(job, CancelAndRetry.retrying(request), CancelAndRetry.RETRIED))
                .toList();
    }

    /** A flow's status has no field in which to record a retry, so the annotation is removed when it is done. */
    static JobOwnerAction finishRetry(JobFlow flow) {
        return new JobOwnerAction.Annotate(
                JobFlow.class,
                ObjectRef.of(flow.getMetadata()),
                flow.getMetadata().getResourceVersion(),
                Json.object().putNull(Keys.RETRY),
                List.of());
    }

    /** Whether the job has claims that would be deleted with it. */
    public static boolean ownsVolumes(Job job) {
        return job.getSpec() != null
                && job.getSpec().volumes().stream().anyMatch(volume -> volume.volumeClaim() != null);
    }

    /** Whether the job was created from another spec than its step has now. */
    public static boolean isOutdated(Job job, ObjectNode spec) {
        String createdWith = job.getMetadata().getAnnotations().get(STEP_REVISION);
        return createdWith != null && !createdWith.equals(revision(spec));
    }

    private static JobOwnerAction annotate(OwnedJob job, ObjectNode annotations, String reason) {
        return new JobOwnerAction.Annotate(
                job.job().getClass(),
                job.ref(),
                job.job().getMetadata().getResourceVersion(),
                annotations,
                List.of(EventContent.normal(reason, reason.toLowerCase(Locale.ROOT) + " job " + job.name())));
    }
}
