package io.merapi.cli.actions;

import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.objects.WorkloadNames;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the user named, if that is neither a vcjob nor a JobFlow.
 *
 * @param whole the object to act on. That is the named one's owner if it has one, which would only create it again
 * @param isScheduledRun whether {@code whole} is one run of a CronJob, or of a kind like it
 */
record OtherWorkload(WorkloadRef named, WorkloadRef whole, boolean isScheduledRun) {
    /** These only start runs, and acting on them does nothing to a run that has started. */
    private static final Set<String> SCHEDULES = Set.of("CronJob", "CronWorkflow", "ScheduledSparkApplication");

    static OtherWorkload of(NamedWorkload workload) {
        WorkloadRef named = workload.ref();
        WorkloadRef whole = named;
        for (WorkloadRef owner : ownersOf(workload)) {
            if (whole.isVcjob() || SCHEDULES.contains(whole.kind())) {
                break;
            }
            if (SCHEDULES.contains(owner.kind())) {
                return new OtherWorkload(named, whole, true);
            }
            whole = owner;
        }
        return new OtherWorkload(named, whole, false);
    }

    /** From the nearest up. A pod knows only its own owner, and its job knows those above. */
    private static List<WorkloadRef> ownersOf(NamedWorkload workload) {
        WorkloadRef named = workload.ref();
        boolean isGroup = named.equals(WorkloadRef.podGroup(named.name()));
        boolean isPod = named.equals(WorkloadRef.pod(named.name()));
        return Stream.concat(
                        workload.pods().stream().limit(isGroup ? 0 : 1),
                        workload.jobs().stream().limit(1))
                .flatMap(part -> Stream.concat(
                        Stream.of(WorkloadNames.refOf(part)).filter(WorkloadRef::isVcjob),
                        WorkloadNames.ownersOf(part).owners().stream()))
                .distinct()
                .dropWhile(owner -> !isGroup && !isPod && !owner.equals(named))
                .toList();
    }
}
