package io.merapi.controller.wiring.write;

import io.merapi.api.ObjectRef;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.controller.core.write.PlannedWrite;

/**
 * Logs planned writes at debug level. A line has the action's type and key but never its body, which may hold a Secret.
 */
public final class PlanLog {
    private PlanLog() {}

    public static void debug(ObjectLog log, ObjectRef object, PlannedWrite action) {
        if (log.isDebugEnabled()) {
            log.debug(object, "planned " + action.getClass().getSimpleName() + " (" + action.key() + ")");
        }
    }
}
