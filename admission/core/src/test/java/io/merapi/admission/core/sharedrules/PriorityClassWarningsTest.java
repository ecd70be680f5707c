package io.merapi.admission.core.sharedrules;

import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PriorityClassWarningsTest {
    private static final ObjectNode MISSPELT = job("priorityClassName: hihg, tasks: [{}]");

    private static List<String> warnings(AdmissionRequest request) {
        var result = new ValidationResult();
        PriorityClassWarnings.check(request, _ -> Set.of("high", "low"), result);
        assertThat(result.allowed()).isTrue();
        return result.warnings();
    }

    @Test
    void aMissingClassIsNamedWhereverItIsGiven() {
        assertThat(warnings(creating(MISSPELT)))
                .containsExactly("spec.priorityClassName: PriorityClass \"hihg\" does not exist, and pods that name it"
                        + " cannot be created until it does; did you mean \"high\"?");
        assertOnly(
                warnings(creating(job("priorityClassName: low, tasks: [{template: {spec: {priorityClassName: x}}}]"))),
                "spec.tasks[0].template.spec.priorityClassName: PriorityClass \"x\"");
        assertOnly(
                warnings(creating(object("group", "priorityClassName: x"))),
                "spec.priorityClassName: PriorityClass \"x\" does not exist, and the group");
    }

    @Test
    void anUpdateIsWarnedOnlyOfTheClassThatItSets() {
        assertThat(warnings(updating(MISSPELT, with(MISSPELT, "/spec/minAvailable", "1"))))
                .isEmpty();
        assertThat(warnings(updating(job("tasks: [{}]"), MISSPELT))).hasSize(1);
    }
}
