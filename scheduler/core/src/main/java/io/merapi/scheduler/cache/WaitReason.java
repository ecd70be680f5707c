package io.merapi.scheduler.cache;

import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Why pods wait. The message holds no count that changes as other work comes and goes, so it need be written only once.
 *
 * @param scarce the resource that the nodes are short of, if that alone is enough to keep the pods waiting
 * @param byPodSet if any one of several different pods would do, why each cannot be placed
 * @param note which nodes NodeReservations keep them off, and why evicting other pods is no way out, or empty
 */
public record WaitReason(
        Code code, String message, @Nullable Integer scarce, Map<PodSetKey, WaitReason> byPodSet, String note) {
    private static final int MAX_MESSAGE = 1000;

    public WaitReason {
        message = WireValues.truncate(message, MAX_MESSAGE);
    }

    public WaitReason(Code code, String message) {
        this(code, message, null, Map.of(), "");
    }

    public static WaitReason forPodsOf(String otherScheduler) {
        return new WaitReason(
                Code.OTHER_SCHEDULER,
                "pods of the group name the scheduler " + WireValues.quote(otherScheduler)
                        + ", which does not heed its gang or its queue; set their schedulerName");
    }

    public WaitReason of(PodSetKey podSetKey) {
        WaitReason own = byPodSet.get(podSetKey);
        return own == null ? this : own.of(podSetKey).withNote(own.code.isForCapacity() ? note : "");
    }

    public WaitReason withNote(String text) {
        return text.equals(note) ? this : new WaitReason(code, message, scarce, byPodSet, text);
    }

    /** The message with the note, as users see it. */
    public String text() {
        return note.isEmpty() ? message : message + "; " + WireValues.truncate(note, MAX_MESSAGE);
    }

    public enum Code {
        NOT_ENOUGH_RESOURCES("NotEnoughResources"),
        NO_MATCHING_NODE("NoMatchingNode"),
        NO_GPU_KIND("NoGpuKind"),
        MIXED_GPU_VENDORS("MixedGpuVendors"),
        POD_TOO_LARGE("PodTooLarge"),
        GANG_TOO_LARGE("GangTooLarge"),
        PLACEMENT_RULES("PlacementRules"),
        REJECTED_BY_NODE("RejectedByNode"),
        NODE_RESERVED("NodeReserved"),
        CLAIM_NOT_READY("ClaimNotReady"),
        WAITING_FOR_CLAIMS("WaitingForClaims"),
        WAITING_FOR_DEVICE_PLUGIN("WaitingForDevicePlugin"),
        WAITING_FOR_EVICTIONS("WaitingForEvictions"),
        BEHIND_IN_QUEUE("BehindInQueue"),
        QUEUE_AT_JOB_LIMIT("QueueAtJobLimit"),
        RESOURCE_QUOTA("ResourceQuotaSpent"),
        QUEUE_AT_CAPABILITY("QueueAtCapability"),
        EXCEEDS_QUEUE_CAPABILITY("ExceedsQueueCapability"),
        USER_AT_LIMIT("UserAtLimit"),
        EXCEEDS_USER_LIMIT("ExceedsUserLimit"),
        USER_AT_SHARE("UserAtShare"),
        GUARANTEED_TO_OTHERS("GuaranteedToOthers"),
        HELD_FOR_OTHERS("HeldForOthers"),
        QUEUE_NOT_FOUND("QueueNotFound"),
        QUEUE_NOT_OPEN("QueueNotOpen"),
        NAMESPACE_NOT_ALLOWED("NamespaceNotAllowed"),
        PRIORITY_CLASS_NOT_ALLOWED("PriorityClassNotAllowed"),
        POD_GROUP_NOT_FOUND("PodGroupNotFound"),
        POD_GROUP_REFUSED("PodGroupRefused"),
        NOT_ENOUGH_TASKS("NotEnoughTasks"),
        NOT_ENOUGH_PODS_OF_TASK("NotEnoughPodsOfTask"),
        SCHEDULING_GATED("SchedulingGated"),
        OTHER_SCHEDULER("OtherScheduler"),
        BIND_REFUSED("BindRefused"),
        GANG_RELEASED("GangReleased"),
        DEADLINE_EXCEEDED("DeadlineExceeded"),
        SCHEDULER_ERROR("SchedulerError"),
        UNSUPPORTED("Unsupported"),
        INVALID("Invalid");

        private final String wire;

        Code(String wire) {
            this.wire = wire;
        }

        public String wire() {
            return wire;
        }

        /**
         * Whether no pod that ends can help, like kube-scheduler's UnschedulableAndUnresolvable. Only a change of the
         * nodes, the queue or the job can.
         */
        public boolean isUnresolvable() {
            return switch (this) {
                case NO_MATCHING_NODE,
                        POD_TOO_LARGE,
                        GANG_TOO_LARGE,
                        EXCEEDS_QUEUE_CAPABILITY,
                        EXCEEDS_USER_LIMIT,
                        UNSUPPORTED,
                        MIXED_GPU_VENDORS -> true;
                default -> false;
            };
        }

        /**
         * Whether the wait may last for ever, or for as long as a NodeReservation. The minResources of a gang that waits like this do not count against its
         * queue.
         */
        public boolean mayNeverEnd() {
            return isUnresolvable()
                    || this == NODE_RESERVED
                    || this == PLACEMENT_RULES
                    || this == REJECTED_BY_NODE
                    || this == CLAIM_NOT_READY;
        }

        /** Whether pods that end, or are evicted, may end the wait. */
        public boolean isForCapacity() {
            return this == NOT_ENOUGH_RESOURCES
                    || this == QUEUE_AT_CAPABILITY
                    || this == GUARANTEED_TO_OTHERS
                    || this == HELD_FOR_OTHERS
                    || this == PLACEMENT_RULES
                    || this == REJECTED_BY_NODE;
        }

        /** Whether the gang waits because of what its own user has or asks for. It then keeps nothing from others. */
        public boolean isForUser() {
            return this == USER_AT_LIMIT || this == EXCEEDS_USER_LIMIT || this == USER_AT_SHARE;
        }

        /** Whether it applies to pods that already have their assignments. */
        public boolean appliesToAssignedPods() {
            return this == BIND_REFUSED
                    || this == WAITING_FOR_CLAIMS
                    || this == WAITING_FOR_DEVICE_PLUGIN
                    || this == WAITING_FOR_EVICTIONS;
        }

        /**
         * The reason in a pod's PodScheduled condition. Autoscalers add nodes for pods that say Unschedulable, so only
         * a wait that more nodes would end says that.
         */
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
                case SCHEDULING_GATED -> NOT_ENOUGH_TASKS.wire;
                default -> wire;
            };
        }
    }
}
