package io.merapi.admission.core.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.command.CommandRules;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.cronjob.CronJobRules;
import io.merapi.admission.core.gpupod.GpuPodDefaults;
import io.merapi.admission.core.hypernode.HyperNodeRules;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.job.JobEditRules;
import io.merapi.admission.core.job.JobOwnerValidationResult;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.job.PodTemplateRules;
import io.merapi.admission.core.jobflow.JobFlowRules;
import io.merapi.admission.core.nodereservation.NodeReservationRules;
import io.merapi.admission.core.nodes.GpuAndFitRules;
import io.merapi.admission.core.pod.SchedulerNameDefaults;
import io.merapi.admission.core.podgroup.PodGroupDefaults;
import io.merapi.admission.core.podgroup.PodGroupRules;
import io.merapi.admission.core.queue.QueueDefaults;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.queue.QueueRules;
import io.merapi.admission.core.queuepolicy.QueuePolicyDefaults;
import io.merapi.admission.core.queuepolicy.QueuePolicyRules;
import io.merapi.admission.core.queuepolicy.WorkloadPolicyRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.PriorityClassWarnings;
import io.merapi.admission.core.user.UserDefaults;
import io.merapi.admission.core.user.UserProtection;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Runs the defaults or rules of the webhook that an admission request was sent to. */
public record WebhookDispatcher(AdmissionSettings settings, ClusterReader cluster) {
    public AdmissionResponse respond(Webhook webhook, AdmissionRequest request) {
        if (!webhook.handles(request.operation())) {
            return AdmissionResponse.denied(webhook.path + " does not handle " + request.operation());
        }
        // The API server checks the length only after the mutating webhooks, and the rules copy the name for each job
        // and pod.
        if (request.name().length() > Names.MAX_LENGTH) {
            return webhook.responseOnFailure("its name has more than " + Names.MAX_LENGTH + " characters");
        }
        return switch (webhook) {
            case PROTECT_USER -> UserProtection.apply(request, settings);
            case RECORD_USER -> UserDefaults.apply(request, settings, cluster.now());
            case MUTATE_JOB ->
                UserDefaults.before(
                        job -> JobDefaults.apply(job, cluster.namespaceDefaultQueue(job), settings), request, settings);
            case VALIDATE_JOB ->
                new AdmissionResponse(JobEditRules.check(
                        request,
                        this::validateJobOrRetry,
                        () -> cluster.boundPods(request.namespace(), JobEditRules.podSelector(request))));
            case MUTATE_QUEUE -> QueueDefaults.apply(request);
            case VALIDATE_QUEUE -> new AdmissionResponse(validateQueue(request));
            case MUTATE_POD -> SchedulerNameDefaults.apply(request, settings);
            case MUTATE_GPU_POD -> GpuPodDefaults.apply(request, settings.schedulerNames(), cluster.gpuPods());
            case MUTATE_POD_GROUP -> PodGroupDefaults.apply(request, cluster.namespaceDefaultQueue(request));
            case VALIDATE_POD_GROUP -> new AdmissionResponse(validatePodGroup(request));
            case VALIDATE_CRON_JOB -> {
                Instant now = cluster.now();
                yield validateJobOwner(request, each -> CronJobRules.check(each, now));
            }
            case VALIDATE_JOB_FLOW -> {
                Optional<Map<String, JsonNode>> known = cluster.jobTemplates(request.namespace());
                yield validateJobOwner(request, each -> JobFlowRules.check(each, known));
            }
            case VALIDATE_JOB_TEMPLATE -> validateJobOwner(request, JobFlowRules::checkTemplate);
            case VALIDATE_NODE_RESERVATION -> new AdmissionResponse(validateNodeReservation(request));
            case VALIDATE_HYPER_NODE -> new AdmissionResponse(HyperNodeRules.check(request));
            case MUTATE_QUEUE_POLICY -> QueuePolicyDefaults.apply(request, cluster.now());
            case VALIDATE_QUEUE_POLICY ->
                new AdmissionResponse(cluster.validateWithQueues(queues -> QueuePolicyRules.check(request, queues)));
            case VALIDATE_COMMAND -> new AdmissionResponse(CommandRules.check(request, cluster::reviewAccess));
        };
    }

    private ValidationResult validateNodeReservation(AdmissionRequest request) {
        ValidationResult result =
                cluster.validateWithQueues(queues -> NodeReservationRules.check(request, queues, cluster.now()));
        result.merge(
                cluster.validateWithNodes(inventory -> NodeReservationRules.checkNodes(request, inventory)),
                UnaryOperator.identity());
        return result;
    }

    private ValidationResult validateQueue(AdmissionRequest request) {
        // The rules may run twice, with cached and with fresh queues. The pods are counted only once.
        var counts = new HashMap<String, OptionalInt>();
        ValidationResult result = cluster.validateWithQueues(queues -> QueueRules.check(
                request, queues, queue -> counts.computeIfAbsent(queue, cluster::countRunningPods), settings));
        result.merge(
                cluster.validateWithNodes(inventory -> GpuAndFitRules.checkQueue(request, inventory)),
                UnaryOperator.identity());
        return result;
    }

    /** A retry puts the job in line again with its whole time limit, so it must also pass as a new submission. */
    private ValidationResult validateJobOrRetry(AdmissionRequest request) {
        ValidationResult result = validateJob(request);
        FieldPath retry = FieldPath.ANNOTATIONS.key(Keys.RETRY);
        boolean retries = request.isUpdate()
                && request.changes(retry)
                && !retry.valueIn(request.object()).asText("").isEmpty();
        if (retries && result.allowed()) {
            // The warnings are left out: some would take what the controller has written for a copy from another job.
            validateJob(request.asCreateOf(request.object())).errors().forEach(result::deny);
        }
        return result;
    }

    private ValidationResult validatePodGroup(AdmissionRequest request) {
        ValidationResult result = new PolicyReview(cluster, request)
                .validate(queues -> PodGroupRules.check(request, queues), WorkloadPolicyRules::checkPodGroup);
        PriorityClassWarnings.check(request, cluster::priorityClasses, result);
        return result;
    }

    private ValidationResult validateJob(AdmissionRequest request) {
        // Queues are read first. If time runs out, an unchecked template is only a warning, but a stale queue could be
        // a wrong denial.
        ValidationResult result = new PolicyReview(cluster, request)
                .validate(queues -> JobRules.check(request, queues, settings), rules -> rules.checkJob(settings));
        result.merge(
                cluster.validateWithNodes(
                        inventory -> GpuAndFitRules.checkJob(request, cluster.cachedQueues(), inventory)),
                UnaryOperator.identity());
        PriorityClassWarnings.check(request, cluster::priorityClasses, result);
        PodTemplateRules.report(
                request, cluster.dryRunPodTemplates(PodTemplateRules.templatesToDryRun(request)), result);
        return result;
    }

    private AdmissionResponse validateJobOwner(
            AdmissionRequest request, Function<AdmissionRequest, JobOwnerValidationResult> rules) {
        ValidationResult result = validateChildJobs(request, rules.apply(request));
        if (request.isUpdate() && !result.allowed()) {
            AdmissionRequest before = request.asCreateOf(request.oldObject());
            result.dropPreexisting(validateChildJobs(before, rules.apply(before)));
        }
        return new AdmissionResponse(result);
    }

    private ValidationResult validateChildJobs(AdmissionRequest request, JobOwnerValidationResult validation) {
        for (JobOwnerValidationResult.ChildJob job : validation.childJobs()) {
            Optional<String> queue = cluster.namespaceDefaultQueue(request.asCreateOf(job.job()));
            AdmissionRequest defaulted = job.defaulted(request, queue, settings);
            QueueReferenceRules.warnIfStatedDefaultIsReplaced(
                    request.object(), defaulted.object(), validation.result());
            validation.result().merge(validateJob(defaulted), job.toOwnerPath());
        }
        return validation.result();
    }
}
