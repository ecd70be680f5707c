package io.merapi.controller.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WakeupsTest {
    private final List<String> gone = new ArrayList<>();
    private final Wakeups<Job> wakeups =
            new Wakeups<>(_ -> {}, job -> gone.add(job.getMetadata().getUid()));

    private static Job job(String uid) {
        var job = new Job();
        job.getMetadata().setName("j");
        job.getMetadata().setUid(uid);
        return job;
    }

    @Test
    void anUpdateThatChangesTheUidIsAlsoADeletion() {
        wakeups.onResourceUpdated(job("old"), job("old"));
        wakeups.onResourceUpdated(job("new"), job("old"));

        assertThat(gone).containsExactly("old");
    }

    @Test
    void aJobIsGoneAsSoonAsItsDeletionBegins() {
        Job leaving = job("old");
        leaving.getMetadata().setDeletionTimestamp("2026-01-01T00:00:00Z");

        wakeups.onResourceUpdated(leaving, job("old"));

        assertThat(gone).containsExactly("old");
    }

    @Test
    void anInformerIsDoubtedOnlyWhenItIsSilentAndOwesUsAWrite() {
        Instant now = Instant.now();
        wakeups.onResourceCreated(job("any"));
        Instant later = now.plusSeconds(3600);

        assertThat(wakeups.stall(true, now)).isEmpty();
        assertThat(wakeups.stall(false, later)).isEmpty();
        assertThat(wakeups.stall(true, later)).contains("an informer has fallen silent");
    }
}
