package io.merapi.admission.core.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.Settings;
import io.merapi.admission.core.command.CommandRules;
import io.merapi.admission.core.hardware.HardwareRules;
import io.merapi.admission.core.hypernode.HyperNodeRules;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.job.TemplateRules;
import io.merapi.admission.core.parent.CronJobRules;
import io.merapi.admission.core.parent.FlowRules;
import io.merapi.admission.core.parent.Outlook;
import io.merapi.admission.core.pod.PodRouting;
import io.merapi.admission.core.podgroup.PodGroupDefaults;
import io.merapi.admission.core.podgroup.PodGroupRules;
import io.merapi.admission.core.queue.QueueDefaults;
import io.merapi.admission.core.queue.QueueRules;
import io.merapi.admission.core.review.Answer;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import io.merapi.api.Names;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Runs a webhook's rules on one review. */
public record Reviewer(Settings settings, Surroundings cluster) {
    public Answer answer(Hook hook, Review review) {
        if (!hook.handles(review.operation())) {
            return Answer.refusal(hook.path + " does not handle " + review.operation());
        }
        // The API server checks this only after the defaults, and the name goes into that of every job and pod.
        if (review.name().length() > Names.LONGEST) {
            return hook.unjudged("its name has more than " + Names.LONGEST + " characters");
        }
        return switch (hook) {
            case MUTATE_JOB -> JobDefaults.apply(review, cluster.namespaceQueue(review), settings);
            case VALIDATE_JOB -> new Answer(judgeJob(review));
            case MUTATE_QUEUE -> QueueDefaults.apply(review);
            case VALIDATE_QUEUE -> new Answer(judgeQueue(review));
            case MUTATE_POD -> PodRouting.apply(review, settings);
            case MUTATE_POD_GROUP -> PodGroupDefaults.apply(review, cluster.namespaceQueue(review));
            case VALIDATE_POD_GROUP -> new Answer(cluster.withQueues(tree -> PodGroupRules.check(review, tree)));
            case VALIDATE_CRON_JOB -> {
                Instant now = cluster.now();
                yield judgeMaker(review, each -> CronJobRules.check(each, now));
            }
            case VALIDATE_JOB_FLOW -> {
                Optional<Map<String, JsonNode>> known = cluster.jobTemplates(review.namespace());
                yield judgeMaker(review, each -> FlowRules.check(each, known));
            }
            case VALIDATE_JOB_TEMPLATE -> judgeMaker(review, FlowRules::checkTemplate);
            case VALIDATE_HYPER_NODE -> new Answer(HyperNodeRules.check(review));
            case VALIDATE_COMMAND -> new Answer(CommandRules.check(review, cluster::access));
        };
    }

    private Findings judgeQueue(Review review) {
        // The rules may run twice, and one count of a queue's pods serves both.
        var counts = new HashMap<String, OptionalInt>();
        Findings findings = cluster.withQueues(tree ->
                QueueRules.check(review, tree, queue -> counts.computeIfAbsent(queue, cluster::podsIn), settings));
        findings.include(cluster.withFleet(fleet -> HardwareRules.checkQueue(review, fleet)), UnaryOperator.identity());
        return findings;
    }

    private Findings judgeJob(Review review) {
        // Queues first: a late template costs a warning, a late queue could cost a wrong refusal.
        Findings findings = cluster.withQueues(tree -> JobRules.check(review, tree, settings));
        findings.include(
                cluster.withFleet(fleet -> HardwareRules.checkJob(review, cluster.queuesLastSeen(), fleet)),
                UnaryOperator.identity());
        TemplateRules.report(review, cluster.verdicts(TemplateRules.toJudge(review)), findings);
        return findings;
    }

    private Answer judgeMaker(Review review, Function<Review, Outlook> rules) {
        Findings findings = judgeJobs(review, rules.apply(review));
        if (review.isUpdate() && !findings.allowed()) {
            Review before = review.ofCreating(review.oldObject());
            findings.excuse(judgeJobs(before, rules.apply(before)));
        }
        return new Answer(findings);
    }

    private Findings judgeJobs(Review review, Outlook outlook) {
        for (Outlook.FutureJob job : outlook.jobs()) {
            Optional<String> queue = cluster.namespaceQueue(review.ofCreating(job.job()));
            outlook.findings().include(judgeJob(job.defaulted(review, queue, settings)), job.place());
        }
        return outlook.findings();
    }
}
