package io.merapi.cli.why;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.flow.FlowPhase;
import io.merapi.api.flow.FlowStep;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Says of each step of a JobFlow how far it is, and what it waits for. */
public final class FlowOverview {
    private static final String NOT_STARTED = "NotStarted";

    private final StoredObject flow;
    private final Map<String, StoredObject> jobs;
    private final Predicate<String> templateIsMissing;

    private FlowOverview(StoredObject flow, List<StoredObject> jobs, Predicate<String> templateIsMissing) {
        this.flow = flow;
        this.jobs = jobs.stream().collect(Collectors.toMap(StoredObject::name, job -> job, (first, _) -> first));
        this.templateIsMissing = templateIsMissing;
    }

    /** {@code jobs} are the flow's vcjobs that still exist. */
    public static WorkloadOverview of(StoredObject flow, List<StoredObject> jobs, Predicate<String> templateIsMissing) {
        var overview = new FlowOverview(flow, jobs, templateIsMissing);
        List<WorkloadOverview.Part> steps = flow.as(JobFlow.class).map(JobFlow::getSpec).stream()
                .flatMap(spec -> spec.flows().stream())
                .map(overview::describe)
                .toList();
        return new WorkloadOverview(WorkloadRef.jobFlow(flow.name()).toString(), overview.state(steps), steps);
    }

    private String phase() {
        return WireValues.textOr(flow.text("/status/state/phase"), FlowPhase.PENDING.wire());
    }

    private String state(List<WorkloadOverview.Part> steps) {
        List<String> failed = steps.stream()
                .filter(step -> step.status().equals(JobPhase.FAILED.wire())
                        || step.status().equals(JobPhase.TERMINATED.wire()))
                .map(WorkloadOverview.Part::name)
                .toList();
        if (phase().equals(FlowPhase.SUCCEED.wire())) {
            return "has succeeded";
        }
        if (flow.as(JobFlow.class)
                .filter(read -> CancelAndRetry.isCancelled(read.getMetadata()))
                .isPresent()) {
            return "was cancelled";
        }
        String state = phase().equals(FlowPhase.FAILED.wire()) && !failed.isEmpty()
                ? "has failed at " + stepNames(failed)
                : "is " + phase();
        return flow.annotation(Keys.RETRY).isEmpty()
                ? state
                : state + ", and is to be retried; if that is refused, kubectl describe jobflow " + flow.name()
                        + " says why";
    }

    private WorkloadOverview.Part describe(FlowStep step) {
        String name = step.nameOrEmpty();
        StoredObject job = jobs.get(step.jobName(flow.name()));
        if (job != null) {
            return WorkloadOverview.Part.of(name, WorkloadParts.summaryOf(job));
        }
        String recorded = recordedPhase(name);
        return recorded.isEmpty()
                ? new WorkloadOverview.Part(name, "", NOT_STARTED, obstacle(step))
                : new WorkloadOverview.Part(name, "", recorded, "its job has been deleted");
    }

    private String obstacle(FlowStep step) {
        if (phase().equals(FlowPhase.FAILED.wire()) || phase().equals(FlowPhase.TERMINATING.wire())) {
            return "no step starts once the flow is " + phase();
        }
        List<String> awaited = step.targets().stream()
                .filter(target -> !recordedPhase(target).equals(JobPhase.COMPLETED.wire()))
                .toList();
        boolean missing = templateIsMissing.test(step.nameOrEmpty());
        String template = "JobTemplate " + WireValues.quote(step.nameOrEmpty()) + ", which does not exist";
        if (!awaited.isEmpty()) {
            return "waits for " + stepNames(awaited) + (missing ? ", and for " + template : "");
        }
        return missing
                ? "waits for " + template
                : "its job is due; if it is refused, kubectl describe jobflow " + flow.name() + " says why";
    }

    private String recordedPhase(String step) {
        JsonNode condition = flow.status().path("conditions").path(flow.name() + "-" + step);
        return condition.isMissingNode() ? "" : condition.path("phase").asText(JobPhase.PENDING.wire());
    }

    private static String stepNames(List<String> steps) {
        return (steps.size() == 1 ? "step " : "steps ") + String.join(", ", steps);
    }
}
