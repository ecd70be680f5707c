package io.merapi.e2e.admission;

import static io.merapi.e2e.admission.YamlManifests.hyperNode;
import static io.merapi.e2e.admission.YamlManifests.job;
import static io.merapi.e2e.admission.YamlManifests.podGroup;
import static io.merapi.e2e.admission.YamlManifests.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import org.junit.jupiter.api.Test;

/** The validation of HyperNodes and of scheduling annotations. */
@EndToEnd
class TopologyAdmissionTest {
    private final Cluster cluster;

    TopologyAdmissionTest(Cluster cluster) {
        this.cluster = cluster;
    }

    private static String hyperNodeWithSelector(String selector) {
        return hyperNode("rack", "members: [{type: Node, selector: {" + selector + "}}]");
    }

    @Test
    void aHyperNodeIsValidatedOnCreationAndOnUpdate() {
        assertThat(cluster.tryApply(hyperNode("rack", "")).stderr()).contains("a HyperNode needs at least one member");
        assertThat(cluster.tryApply(hyperNodeWithSelector("exactMatch: {name: a}, labelMatch: {}"))
                        .stderr())
                .contains("Only one of ExactMatch");
        assertThat(cluster.apply(hyperNodeWithSelector("labelMatch: {}")).stderr())
                .contains("is empty, and so selects no node");

        assertThat(cluster.tryApply(hyperNodeWithSelector("regexMatch: {pattern: '(?=a)'}"))
                        .stderr())
                .contains("\"(?=a)\" is not an RE2 pattern");
        assertThat(cluster.apply(hyperNodeWithSelector("regexMatch: {pattern: '^a'}"))
                        .stderr())
                .isEmpty();
    }

    @Test
    void anAnnotationThatIsAddedLaterIsValidatedToo() {
        cluster.create(queue("q", "") + podGroup("g", "minMember: 1") + job("j"));

        assertThat(cluster.kubectl("annotate", "queue/q", Keys.MAX_RUNNING_JOBS + "=")
                        .stderr())
                .contains("must be a whole number");
        cluster.kubectl("annotate", "queue/q", Keys.MAX_RUNNING_JOBS + "=0").orThrow();
        assertThat(cluster.kubectl("annotate", Cluster.POD_GROUPS + "/g", Keys.RUNNING_ESTIMATE + "=2d")
                        .orThrow()
                        .stderr())
                .contains("\"2d\" is not a duration");
        assertThat(cluster.kubectl("annotate", "vcjob/j", Keys.TASK_TOPOLOGY_AFFINITY + "=wrk")
                        .orThrow()
                        .stderr())
                .contains("did you mean \"work\"?");
    }
}
