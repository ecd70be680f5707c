package io.merapi.admission.core.cronjob;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.job.JobOwnerValidationResult;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.batch.CronJobSpec;
import io.merapi.api.batch.CronSchedule;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;

/**
 * Validates a CronJob. An update is checked only in the fields that it changes, so that a CronJob can always be
 * suspended.
 */
public final class CronJobRules {
    private static final FieldPath SCHEDULE = FieldPath.SPEC.at("schedule");
    private static final FieldPath TIME_ZONE = FieldPath.SPEC.at("timeZone");
    private static final FieldPath TEMPLATE = FieldPath.SPEC.at("jobTemplate");
    private static final int MAX_NAME = 52;

    private CronJobRules() {}

    public static JobOwnerValidationResult check(AdmissionRequest request, Instant now) {
        var result = new ValidationResult();
        JsonNode cron = request.object();
        if (request.changes(TIME_ZONE)) {
            try {
                CronSchedule.zone(TIME_ZONE.valueIn(cron).textValue());
            } catch (IllegalArgumentException e) {
                result.deny(TIME_ZONE, MessageText.reason(e));
            }
        }
        CronSchedule schedule = schedule(request, now, request.changes(SCHEDULE) ? result : new ValidationResult());
        boolean tooLong = request.name().length() > MAX_NAME;
        if (tooLong && !request.isUpdate()) {
            result.deny(
                    FieldPath.NAME,
                    "%s has %d characters; at most %d are allowed, to leave room for the time of each run"
                            .formatted(
                                    MessageText.quote(request.name()),
                                    request.name().length(),
                                    MAX_NAME));
        }
        if (!(request.changes(TEMPLATE) || request.changes(FieldPath.ANNOTATIONS.key(Keys.QUEUE_CHOICE)))
                || SpecReader.read(cron, CronJobSpec.class, result).isEmpty()) {
            return new JobOwnerValidationResult(result, List.of());
        }
        return new JobOwnerValidationResult(
                result,
                List.of(JobOwnerValidationResult.ChildJob.of(
                                schedule.jobName(tooLong ? "cron" : request.name(), now),
                                TEMPLATE.at("metadata").valueIn(cron),
                                TEMPLATE.at("spec").valueIn(cron),
                                line -> line.startsWith(FieldPath.NAME + ":") || line.equals(FieldPath.NAME.path())
                                        ? line
                                        : TEMPLATE + "." + line)
                        .withQueueChoiceOf(cron)));
    }

    /** Falls back to @hourly if the schedule is malformed, so that the job template can still be validated. */
    private static CronSchedule schedule(AdmissionRequest request, Instant now, ValidationResult result) {
        try {
            CronSchedule schedule =
                    CronSchedule.parse(SCHEDULE.valueIn(request.object()).asText(""), ZoneOffset.UTC);
            if (schedule.next(now, now).isEmpty()) {
                result.warn(SCHEDULE, "is never due");
            }
            return schedule;
        } catch (IllegalArgumentException e) {
            result.deny(SCHEDULE, MessageText.reason(e));
            return CronSchedule.parse("@hourly", ZoneOffset.UTC);
        }
    }
}
