package io.merapi.controller.core.parent;

import io.merapi.controller.core.Notice;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to do now for an object that makes jobs.
 *
 * @param standing what holds it up; each is worth an event when it begins
 * @param wakeAt when to plan again if nothing happens meanwhile
 */
public record ParentPlan(
        List<ParentAction> actions,
        List<Notice> standing,
        @Nullable Instant wakeAt) {
    static ParentPlan of(List<ParentAction> actions) {
        return new ParentPlan(actions, List.of(), null);
    }
}
