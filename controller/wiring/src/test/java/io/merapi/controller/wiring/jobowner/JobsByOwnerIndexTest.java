package io.merapi.controller.wiring.jobowner;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.batch.Job;
import io.merapi.controller.wiring.runtime.FakePrimaryCache;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobsByOwnerIndexTest {
    private final FakePrimaryCache<Job> cache = new FakePrimaryCache<>();
    private final JobsByOwnerIndex index = new JobsByOwnerIndex(cache);

    private Job store(String ownerUid) {
        var job = new Job();
        job.getMetadata().setNamespace("ns");
        job.getMetadata().setName("step");
        job.getMetadata()
                .setOwnerReferences(List.of(
                        new OwnerReference("flow.volcano.sh/v1alpha1", true, true, "JobFlow", "flow", ownerUid)));
        cache.put(job);
        index.add(job);
        return job;
    }

    @Test
    void aJobIsFoundAtEveryStageOfAChange() {
        Job before = store("a");
        Job after = store("a");
        assertThat(index.jobsOf("ns/a")).containsExactly(after);
        index.prune(before);
        assertThat(index.jobsOf("ns/a")).containsExactly(after);
    }

    @Test
    void aJobThatIsReplacedOrDeletedLeavesItsOwnerAtOnce() {
        store("a");
        Job successor = store("b");
        assertThat(index.jobsOf("ns/a")).isEmpty();
        assertThat(index.jobsOf("ns/b")).containsExactly(successor);
        cache.clear();
        assertThat(index.jobsOf("ns/b")).isEmpty();
    }
}
