package io.merapi.controller.core.jobflow;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.flow.FlowPhase;
import io.merapi.api.flow.FlowStep;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.flow.RetainPolicy;
import io.merapi.controller.core.jobowner.JobOwnerAction;
import io.merapi.controller.core.jobowner.JobOwnerIndexKeys;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.core.jobowner.OwnedJob;
import io.merapi.controller.core.write.EventContent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Plans a JobFlow's writes: its status, and the jobs of the steps that are ready. A step that the status lists runs
 * again only by a retry, even if its job is deleted.
 */
public final class JobFlowPlanner {
    private static final String CREATED_BY_FLOW = "volcano.sh/createdByJobFlow";
    private static final int MAX_LABEL = 63;

    private JobFlowPlanner() {}

    /** The {@code templates} are those of the flow's namespace, by name. */
    public static JobOwnerPlan plan(
            JobFlow flow, List<Job> jobs, Function<String, Optional<JobTemplate>> templates, Instant now) {
        List<OwnedJob> ownedJobs = jobs.stream().map(OwnedJob::new).toList();
        if (DesiredJobFlowStatus.storedPhase(flow) == FlowPhase.SUCCEED) {
            boolean delete = flow.getSpec() != null
                    && RetainPolicy.DELETE.wire().equals(flow.getSpec().jobRetainPolicy());
            // A cancelled flow whose last step completed all the same succeeds as soon as it is retried.
            if (StepRequests.retryOf(flow).isPresent()) {
                return JobOwnerPlan.of(List.of(StepRequests.finishRetry(flow)));
            }
            return JobOwnerPlan.of(ownedJobs.stream()
                    .filter(ownedJob -> delete && !ownedJob.isTerminating())
                    .map(ownedJob -> ownedJob.delete("Deleted", "as jobRetainPolicy asks"))
                    .toList());
        }
        var desired = new DesiredJobFlowStatus(flow, ownedJobs, now);
        var actions = new ArrayList<JobOwnerAction>();
        var blockers = new ArrayList<EventContent>();
        JobOwnerAction.WriteStatus.of(flow, desired.status(), desired.events()).ifPresent(actions::add);
        if (CancelAndRetry.isCancelled(flow.getMetadata())) {
            actions.addAll(StepRequests.cancel(ownedJobs));
        }
        Optional<String> retry = StepRequests.retryOf(flow);
        if (retry.isPresent()) {
            Map<String, FlowStep> steps = DesiredJobFlowStatus.steps(flow);
            List<OwnedJob> ofSteps = ownedJobs.stream()
                    .filter(job -> steps.containsKey(job.name()))
                    .toList();
            actions.addAll(StepRequests.retry(
                    retry.get(),
                    ofSteps,
                    job -> Optional.ofNullable(steps.get(job))
                            .flatMap(step -> templates
                                    .apply(step.nameOrEmpty())
                                    .map(template -> StepRequests.jobSpec(step, template)))));
            if (actions.isEmpty() && ofSteps.stream().noneMatch(OwnedJob::isTerminating)) {
                actions.add(StepRequests.finishRetry(flow));
            }
            // No job is created before the retry is done. If one failed at once, this retry would apply to it too.
            return JobOwnerPlan.of(actions);
        }
        for (FlowStep step : desired.readySteps()) {
            templates
                    .apply(step.nameOrEmpty())
                    .ifPresentOrElse(
                            template -> actions.add(create(flow, step, template)),
                            () -> blockers.add(EventContent.warning(
                                    "TemplateNotFound",
                                    "step " + WireValues.quote(step.nameOrEmpty())
                                            + " waits for the JobTemplate of that name")));
        }
        return new JobOwnerPlan(actions, blockers, null);
    }

    /** Whether the flow's status has yet to record this job's end. */
    public static boolean awaitsResultOf(JobFlow flow, Job job) {
        String name = job.getMetadata().getName();
        return DesiredJobFlowStatus.storedPhase(flow) != FlowPhase.SUCCEED
                && DesiredJobFlowStatus.steps(flow).containsKey(name)
                && DesiredJobFlowStatus.storedCondition(flow, name)
                        .flatMap(condition -> JobPhase.of(condition.phase()))
                        .filter(JobPhase::isFinal)
                        // The recorded end may be the one from before a retry.
                        .filter(recorded -> new OwnedJob(job).isIn(recorded))
                        .isEmpty();
    }

    private static JobOwnerAction create(JobFlow flow, FlowStep step, JobTemplate template) {
        var metadata = new ObjectMeta();
        Map.of(CREATED_BY_FLOW, flow.getMetadata(), JobOwnerIndexKeys.CREATED_BY_TEMPLATE, template.getMetadata())
                .forEach((key, source) -> {
                    String createdBy = JobOwnerIndexKeys.createdByValue(source.getNamespace(), source.getName());
                    metadata.getAnnotations().put(key, createdBy);
                    metadata.getLabels().put(key, asLabel(createdBy));
                });
        ObjectNode spec = StepRequests.jobSpec(step, template);
        metadata.getAnnotations().put(StepRequests.STEP_REVISION, StepRequests.revision(spec));
        String name = step.jobName(flow.getMetadata().getName());
        return JobOwnerAction.CreateJob.of(
                "job/" + name,
                flow,
                Users.passedOnBy(flow.getMetadata(), template.getMetadata()),
                name,
                metadata,
                spec,
                "Created");
    }

    private static String asLabel(String createdBy) {
        String hash = "-" + HexFormat.of().toHexDigits(createdBy.hashCode());
        return createdBy.length() <= MAX_LABEL ? createdBy : createdBy.substring(0, MAX_LABEL - hash.length()) + hash;
    }
}
