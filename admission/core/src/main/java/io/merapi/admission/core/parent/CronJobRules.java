package io.merapi.admission.core.parent;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Specs;
import io.merapi.admission.core.review.Words;
import io.merapi.api.batch.CronJobSpec;
import io.merapi.api.batch.Schedule;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;

/** Judges a CronJob. An update is judged only in what it changes, so that one can always be suspended. */
public final class CronJobRules {
    private static final Field SCHEDULE = Field.SPEC.at("schedule");
    private static final Field TIME_ZONE = Field.SPEC.at("timeZone");
    private static final Field TEMPLATE = Field.SPEC.at("jobTemplate");
    private static final int MAX_NAME = 52;

    private CronJobRules() {}

    public static Outlook check(Review review, Instant now) {
        var findings = new Findings();
        JsonNode cron = review.object();
        if (review.sets(TIME_ZONE)) {
            try {
                Schedule.zone(TIME_ZONE.in(cron).textValue());
            } catch (IllegalArgumentException e) {
                findings.refuse(TIME_ZONE, Words.reason(e));
            }
        }
        Schedule schedule = schedule(review, now, review.sets(SCHEDULE) ? findings : new Findings());
        boolean tooLong = review.name().length() > MAX_NAME;
        if (tooLong && !review.isUpdate()) {
            findings.refuse(
                    Field.NAME,
                    "%s has %d characters; at most %d are allowed, to leave room for the time of each run"
                            .formatted(Words.quote(review.name()), review.name().length(), MAX_NAME));
        }
        if (!review.sets(TEMPLATE)
                || Specs.read(cron, CronJobSpec.class, findings).isEmpty()) {
            return new Outlook(findings, List.of());
        }
        return new Outlook(
                findings,
                List.of(Outlook.FutureJob.of(
                        schedule.jobName(tooLong ? "cron" : review.name(), now),
                        TEMPLATE.at("metadata").in(cron),
                        TEMPLATE.at("spec").in(cron),
                        line -> line.startsWith(Field.NAME + ":") || line.equals(Field.NAME.path())
                                ? line
                                : TEMPLATE + "." + line)));
    }

    /** Any schedule will do for the rest of the review, if this one is malformed. */
    private static Schedule schedule(Review review, Instant now, Findings findings) {
        try {
            Schedule schedule = Schedule.parse(SCHEDULE.in(review.object()).asText(""), ZoneOffset.UTC);
            if (schedule.next(now, now).isEmpty()) {
                findings.warn(SCHEDULE, "is never due");
            }
            return schedule;
        } catch (IllegalArgumentException e) {
            findings.refuse(SCHEDULE, Words.reason(e));
            return Schedule.parse("@hourly", ZoneOffset.UTC);
        }
    }
}
