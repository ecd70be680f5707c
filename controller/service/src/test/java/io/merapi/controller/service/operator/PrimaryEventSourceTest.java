package io.merapi.controller.service.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.client.watch.WatchListener;
import io.merapi.controller.wiring.runtime.ResourceController;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PrimaryEventSourceTest implements ResourceController<Job> {
    private static final Instant START = Instant.EPOCH;

    private final List<String> deleted = new ArrayList<>();
    private final PrimaryEventSource<Job> informer = new PrimaryEventSource<>();
    private final InformerWatchdog watchdog = informer.watchdog();
    private final WatchListener<Job> ownWatch = watchdog.observe(WatchListener.of(_ -> {}, _ -> {}));

    PrimaryEventSourceTest() {
        informer.attach(_ -> Optional.empty(), this);
    }

    @Override
    public Class<Job> kind() {
        return Job.class;
    }

    @Override
    public Optional<Instant> reconcile(Job job) {
        return Optional.empty();
    }

    @Override
    public void onDeleted(Job last) {
        deleted.add(last.getMetadata().getUid());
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
        informer.onResourceUpdated(job("old"), job("old"));
        informer.onResourceUpdated(job("new"), job("old"));

        assertThat(deleted).containsExactly("old");
    }

    @Test
    void anInformerIsDoubtedWhenItShowsNothingAfterAnotherWatchShowedAChange() {
        informer.onResourceCreated(version(9));
        ownWatch.changed(version(10));

        assertThat(watchdog.check(START)).isEmpty();
        ownWatch.changed(version(11));
        assertThat(watchdog.check(START.plus(InformerWatchdog.SILENCE_TIMEOUT).minusMillis(1)))
                .isEmpty();
        assertThat(watchdog.check(START.plus(InformerWatchdog.SILENCE_TIMEOUT)))
                .contains("an informer has fallen silent");
    }

    @Test
    void anInformerMustShowADeletionToo() {
        informer.onResourceCreated(version(9));
        ownWatch.deleted(ObjectRef.of(version(10).getMetadata()), version(10));

        assertThat(watchdog.check(START)).isEmpty();
        assertThat(watchdog.check(START.plus(InformerWatchdog.SILENCE_TIMEOUT)))
                .contains("an informer has fallen silent");
    }

    @Test
    void anInformerThatLagsOrHasNothingToShowIsNotDoubted() {
        ownWatch.changed(version(12));
        Instant now = START;
        for (int shown : List.of(9, 10, 11, 12, 12, 12)) {
            informer.onResourceCreated(version(shown));
            now = now.plus(InformerWatchdog.SILENCE_TIMEOUT);
            assertThat(watchdog.check(now)).isEmpty();
        }
    }

    @Test
    void aResourceThatIsNeverReconciledRaisesTheAlarm() {
        Job job = job("lost");
        Instant later = Instant.now().plus(Duration.ofMinutes(3));
        informer.attach(_ -> Optional.of(job), this);
        informer.onResourceCreated(job);
        assertThat(watchdog.check(later)).get().asString().startsWith("j has not been reconciled");

        informer.onReconcile(job);
        assertThat(watchdog.check(later)).isEmpty();
    }
}
