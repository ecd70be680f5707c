package io.merapi.controller.core.autogroup;

import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.merapi.api.ObjectRef;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which ReplicaSet of a Deployment of 4 replicas gets its pods in addition to the old ones. */
class RollingUpdatesTest {
    private static final ObjectRef OLD = new ObjectRef("ns", "r1", "r1");
    private static final ObjectRef NEW = new ObjectRef("ns", "r2", "r2");

    private final RollingUpdates updates = new RollingUpdates();

    private List<ObjectRef> scale(int revision, int replicas, int ready, int maxSurge) {
        return updates.changed(read(ReplicaSet.class, """
                {metadata: {namespace: 'ns', name: 'r%1$d', uid: 'r%1$d',
                            ownerReferences: [{kind: 'Deployment', uid: 'd', controller: true}],
                            annotations: {'deployment.kubernetes.io/revision': '%1$d',
                                          'deployment.kubernetes.io/desired-replicas': '4',
                                          'deployment.kubernetes.io/max-replicas': '%4$d'}},
                 spec: {replicas: %2$d}, status: {readyReplicas: %3$d}}""".formatted(revision, replicas, ready, 4 + maxSurge)));
    }

    @Test
    void theAnswerChangesOnlyWhenTheUpdateBeginsAndEnds() {
        assertThat(scale(1, 4, 4, 1)).isEmpty();
        assertThat(scale(2, 1, 0, 1)).containsExactly(NEW);
        assertThat(updates.surgeAbove(NEW)).hasValue(4);
        assertThat(updates.surgeAbove(OLD)).isEmpty();
        assertThat(scale(1, 3, 3, 1)).isEmpty();
        assertThat(scale(2, 2, 1, 1)).isEmpty();
        assertThat(scale(1, 0, 0, 1)).containsExactly(NEW);
        assertThat(updates.surgeAbove(NEW)).isEmpty();
    }

    @Test
    void theSurgeEndsWhenAnOldPodIsStoppedFirst() {
        scale(1, 4, 4, 1);
        scale(2, 1, 0, 1);
        assertThat(scale(1, 3, 3, 0)).containsExactly(NEW);
        assertThat(updates.surgeAbove(NEW)).isEmpty();
    }

    @Test
    void oldPodsThatAreNotReadyOrAreGoneDoNotCount() {
        scale(1, 4, 0, 1);
        assertThat(scale(2, 1, 0, 1)).isEmpty();
        assertThat(scale(1, 4, 1, 1)).containsExactly(NEW);
        assertThat(updates.deleted(OLD)).containsExactly(NEW);
        assertThat(updates.surgeAbove(NEW)).isEmpty();
    }
}
