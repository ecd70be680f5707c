package io.merapi.scheduler.model;

import io.merapi.api.Wire;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Why pods wait. The message holds no count that changes as other work comes and goes, so it is written once.
 *
 * @param scarce the resource that the nodes are short of, if that alone is cause enough
 * @param note why evicting others is no way out, or empty
 * @param bySlot where any one of several unlike pods would do, why each cannot go
 */
public record Wait(Reason reason, String message, @Nullable Integer scarce, Map<Slot, Wait> bySlot, String note) {
    private static final int MAX_MESSAGE = 1000;

    public Wait {
        message = Wire.cut(message, MAX_MESSAGE);
    }

    public Wait(Reason reason, String message) {
        this(reason, message, null, Map.of(), "");
    }

    public static Wait forPodsOf(String otherScheduler) {
        return new Wait(
                Reason.OTHER_SCHEDULER,
                "pods of the group name the scheduler " + Wire.quote(otherScheduler)
                        + ", which does not heed its gang or its queue; set their schedulerName");
    }

    public Wait of(Slot slot) {
        Wait own = bySlot.get(slot);
        return own == null ? this : own.of(slot).noting(own.reason.isForRoom() ? note : "");
    }

    public Wait noting(String text) {
        return text.equals(note) ? this : new Wait(reason, message, scarce, bySlot, text);
    }

    /** The whole of what users are told. */
    public String text() {
        return note.isEmpty() ? message : message + "; " + Wire.cut(note, MAX_MESSAGE);
    }

    public enum Reason {
        NOT_ENOUGH_RESOURCES("NotEnoughResources"),
        NO_MATCHING_NODE("NoMatchingNode"),
        NO_GPU_KIND("NoGpuKind"),
        POD_TOO_LARGE("PodTooLarge"),
        GANG_TOO_LARGE("GangTooLarge"),
        PLACEMENT_RULES("PlacementRules"),
        REJECTED_BY_NODE("RejectedByNode"),
        CLAIM_NOT_READY("ClaimNotReady"),
        WAITING_FOR_CLAIMS("WaitingForClaims"),
        WAITING_FOR_EVICTIONS("WaitingForEvictions"),
        BEHIND_IN_QUEUE("BehindInQueue"),
        QUEUE_AT_JOB_LIMIT("QueueAtJobLimit"),
        RESOURCE_QUOTA("ResourceQuotaSpent"),
        QUEUE_AT_CAPABILITY("QueueAtCapability"),
        EXCEEDS_QUEUE_CAPABILITY("ExceedsQueueCapability"),
        GUARANTEED_TO_OTHERS("GuaranteedToOthers"),
        HELD_FOR_OTHERS("HeldForOthers"),
        QUEUE_NOT_FOUND("QueueNotFound"),
        QUEUE_NOT_OPEN("QueueNotOpen"),
        POD_GROUP_NOT_FOUND("PodGroupNotFound"),
        POD_GROUP_REFUSED("PodGroupRefused"),
        NOT_ENOUGH_TASKS("NotEnoughTasks"),
        NOT_ENOUGH_PODS_OF_TASK("NotEnoughPodsOfTask"),
        SCHEDULING_GATED("SchedulingGated"),
        OTHER_SCHEDULER("OtherScheduler"),
        BIND_REFUSED("BindRefused"),
        GANG_RELEASED("GangReleased"),
        SCHEDULER_ERROR("SchedulerError"),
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

        /** The gang holds no quota meanwhile. */
        public boolean mayNeverEnd() {
            return isHopeless() || this == PLACEMENT_RULES || this == REJECTED_BY_NODE || this == CLAIM_NOT_READY;
        }

        /** Pods that end, or are evicted, may end the wait. */
        public boolean isForRoom() {
            return this == NOT_ENOUGH_RESOURCES
                    || this == QUEUE_AT_CAPABILITY
                    || this == GUARANTEED_TO_OTHERS
                    || this == HELD_FOR_OTHERS
                    || this == PLACEMENT_RULES
                    || this == REJECTED_BY_NODE;
        }

        /** It applies to pods that have their seats. */
        public boolean isDespiteSeats() {
            return this == BIND_REFUSED || this == WAITING_FOR_CLAIMS || this == WAITING_FOR_EVICTIONS;
        }

        /** Autoscalers add nodes for pods that say Unschedulable, so only a wait that more nodes would end says so. */
        public String forPods() {
            return switch (this) {
                case NOT_ENOUGH_RESOURCES,
                        NO_MATCHING_NODE,
                        POD_TOO_LARGE,
                        GANG_TOO_LARGE,
                        PLACEMENT_RULES,
                        REJECTED_BY_NODE,
                        GUARANTEED_TO_OTHERS,
                        HELD_FOR_OTHERS -> "Unschedulable";
                case BIND_REFUSED -> "SchedulerError";
                case SCHEDULING_GATED -> NOT_ENOUGH_TASKS.word;
                default -> word;
            };
        }
    }
}
