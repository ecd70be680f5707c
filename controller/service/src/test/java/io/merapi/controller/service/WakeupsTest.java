package io.merapi.controller.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.client.watch.WatchListener;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class WakeupsTest {
    private static final Instant START = Instant.EPOCH;

    private final List<String> gone = new ArrayList<>();
    private final Wakeups<Job> wakeups = new Wakeups<>();
    private final WatchListener<Job> witness = wakeups.witness(WatchListener.of(_ -> {}, _ -> {}));

    WakeupsTest() {
        wakeups.listen(_ -> {}, job -> gone.add(job.getMetadata().getUid()));
    }

    private static Job job(String uid) {
        var job = new Job();
        job.getMetadata().setName("j");
        job.getMetadata().setUid(uid);
        job.getMetadata().setResourceVersion("1");
        return job;
    }

    private static Job version(int version) {
        Job job = job("any");
        job.getMetadata().setResourceVersion(Integer.toString(version));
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
    void anInformerIsDoubtedWhenItShowsNothingAfterAnotherWatchShowedAChange() {
        wakeups.onResourceCreated(version(9));
        witness.changed(version(10));

        assertThat(wakeups.stall(START)).isEmpty();
        witness.changed(version(11));
        assertThat(wakeups.stall(START.plus(Wakeups.SILENCE).minusMillis(1))).isEmpty();
        assertThat(wakeups.stall(START.plus(Wakeups.SILENCE))).contains("an informer has fallen silent");
    }

    @Test
    void anInformerMustShowADeletionToo() {
        wakeups.onResourceCreated(version(9));
        witness.deleted(ObjectRef.of(version(10).getMetadata()), version(10));

        assertThat(wakeups.stall(START)).isEmpty();
        assertThat(wakeups.stall(START.plus(Wakeups.SILENCE))).contains("an informer has fallen silent");
    }

    @Test
    void anInformerThatLagsOrHasNothingToShowIsNotDoubted() {
        witness.changed(version(12));
        Instant now = START;
        for (int shown : List.of(9, 10, 11, 12, 12, 12)) {
            wakeups.onResourceCreated(version(shown));
            now = now.plus(Wakeups.SILENCE);
            assertThat(wakeups.stall(now)).isEmpty();
        }
    }

    @Test
    void aResourceThatIsNeverReconciledRaisesTheAlarm() {
        Job job = job("lost");
        Instant later = Instant.now().plus(Duration.ofMinutes(3));
        wakeups.follow(_ -> Optional.of(job));
        wakeups.onResourceCreated(job);
        assertThat(wakeups.stall(later)).get().asString().startsWith("j has not been reconciled");

        wakeups.reconcile(job, Optional::empty);
        assertThat(wakeups.stall(later)).isEmpty();
    }
}
