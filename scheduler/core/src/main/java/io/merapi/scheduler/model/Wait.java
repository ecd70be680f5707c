package io.merapi.scheduler.model;

import io.merapi.api.Wire;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Why pods wait. The message holds no count that changes as other work comes and goes, so it is written once.
 *
 * @param scarce the resource that the nodes are short of, if that alone is cause enough
 * @param byShape where any one of several unlike pods would do, why each cannot go
 */
public record Wait(Reason reason, String message, @Nullable Integer scarce, Map<Shape, Wait> byShape) {
    private static final int MAX_MESSAGE = 1000;

    public Wait {
        message = Wire.cut(message, MAX_MESSAGE);
    }

    public Wait(Reason reason, String message) {
        this(reason, message, null, Map.of());
    }

    public Wait of(Shape shape) {
        return byShape.getOrDefault(shape, this);
    }

    public enum Reason {
        NOT_ENOUGH_RESOURCES("NotEnoughResources"),
        NO_MATCHING_NODE("NoMatchingNode"),
        POD_TOO_LARGE("PodTooLarge"),
        GANG_TOO_LARGE("GangTooLarge"),
        QUEUE_AT_CAPABILITY("QueueAtCapability"),
        EXCEEDS_QUEUE_CAPABILITY("ExceedsQueueCapability"),
        GUARANTEED_TO_OTHERS("GuaranteedToOthers"),
        QUEUE_NOT_FOUND("QueueNotFound"),
        QUEUE_NOT_OPEN("QueueNotOpen"),
        POD_GROUP_NOT_FOUND("PodGroupNotFound"),
        NOT_ENOUGH_TASKS("NotEnoughTasks"),
        NOT_ENOUGH_PODS_OF_TASK("NotEnoughPodsOfTask"),
        SCHEDULING_GATED("SchedulingGated"),
        BIND_REFUSED("BindRefused"),
        GANG_RELEASED("GangReleased"),
        UNSUPPORTED("Unsupported"),
        INVALID("Invalid");

        private final String word;

        Reason(String word) {
            this.word = word;
        }

        public String word() {
            return word;
        }

        /** No pod that ends can help: only a change of the nodes, the queue or the job. */
        public boolean isHopeless() {
            return switch (this) {
                case NO_MATCHING_NODE, POD_TOO_LARGE, GANG_TOO_LARGE, EXCEEDS_QUEUE_CAPABILITY, UNSUPPORTED -> true;
                default -> false;
            };
        }

        /** Autoscalers add nodes for pods that say Unschedulable, so only a wait that more nodes would end says so. */
        public String forPods() {
            return switch (this) {
                case NOT_ENOUGH_RESOURCES, NO_MATCHING_NODE, POD_TOO_LARGE, GANG_TOO_LARGE, GUARANTEED_TO_OTHERS ->
                    "Unschedulable";
                case BIND_REFUSED -> "SchedulerError";
                case SCHEDULING_GATED -> NOT_ENOUGH_TASKS.word;
                default -> word;
            };
        }
    }
}
