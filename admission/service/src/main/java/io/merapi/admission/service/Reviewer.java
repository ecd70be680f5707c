package io.merapi.admission.service;

import io.merapi.admission.core.Settings;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.job.TemplateRules;
import io.merapi.admission.core.podgroup.PodGroupDefaults;
import io.merapi.admission.core.podgroup.PodGroupRules;
import io.merapi.admission.core.queue.QueueDefaults;
import io.merapi.admission.core.queue.QueueRules;
import io.merapi.admission.core.review.Answer;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Words;
import jakarta.inject.Singleton;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gathers the facts that a review needs, within one deadline, and hands them to the rules. */
@Singleton
final class Reviewer {
    private static final Logger LOG = LoggerFactory.getLogger(Reviewer.class);

    private final Settings settings;
    private final Duration timeAllowed;
    private final Queues queues;
    private final Namespaces namespaces;
    private final Templates templates;

    Reviewer(Settings settings, AdmissionConfig config, Queues queues, Namespaces namespaces, Templates templates) {
        this.settings = settings;
        this.timeAllowed = config.reviewDeadline();
        this.queues = queues;
        this.namespaces = namespaces;
        this.templates = templates;
    }

    Answer answer(Hook hook, Review review) {
        if (!hook.handles(review.operation())) {
            return refusal(hook.path + " does not handle " + review.operation());
        }
        try {
            return decide(hook, review, Deadline.after(timeAllowed));
        } catch (RuntimeException e) {
            LOG.error("{} failed on review {}", hook.path, Words.quote(review.uid()), e);
            return refusal("the " + hook.kind + " could not be judged: " + Words.reason(e));
        }
    }

    private Answer decide(Hook hook, Review review, Deadline deadline) {
        return switch (hook) {
            case MUTATE_JOB -> JobDefaults.apply(review, namespaces.queueFor(review, deadline), settings);
            case VALIDATE_JOB -> {
                // Queues first: a late template costs a warning, a late queue could cost a wrong refusal.
                Findings findings = queues.judge(tree -> JobRules.check(review, tree, settings), deadline);
                TemplateRules.report(review, templates.judge(TemplateRules.toJudge(review), deadline), findings);
                yield new Answer(findings);
            }
            case MUTATE_QUEUE -> QueueDefaults.apply(review);
            case VALIDATE_QUEUE -> new Answer(queues.judge(tree -> QueueRules.check(review, tree, settings), deadline));
            case MUTATE_POD_GROUP -> PodGroupDefaults.apply(review, namespaces.queueFor(review, deadline));
            case VALIDATE_POD_GROUP -> new Answer(queues.judge(tree -> PodGroupRules.check(review, tree), deadline));
        };
    }

    private static Answer refusal(String why) {
        var findings = new Findings();
        findings.refuse(why);
        return new Answer(findings);
    }
}
