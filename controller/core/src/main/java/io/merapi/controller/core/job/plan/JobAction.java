package io.merapi.controller.core.job.plan;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.PodManifestFactory;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.PlannedWrite;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request to the API server that the planner of a job asks for. */
public sealed interface JobAction extends PlannedWrite {
    String POD_GROUP = "group";
    String STATUS = "status";
    String FORWARDING = "forwarding";
    String CLAIM_NAMES = "claim names";
    String EXPIRY = "deletion";

    static String podKey(String name) {
        return "pod/" + name;
    }

    static String taskBackoffKey(String task) {
        return "task/" + task;
    }

    /** A write to the job's PodGroup. */
    sealed interface PodGroupAction extends JobAction {
        @Override
        default String key() {
            return POD_GROUP;
        }
    }

    record CreatePodGroup(PodGroup group) implements PodGroupAction {}

    record UpdatePodGroup(ObjectRef group, ObjectNode patch) implements PodGroupAction {}

    record DeletePodGroup(ObjectRef group) implements PodGroupAction {}

    /**
     * The manifest is built only when the request is sent, so that thousands of queued creations take little memory.
     */
    record CreatePod(PodManifestFactory factory, int index) implements JobAction {
        public String name() {
            return factory.podName(index);
        }

        @Override
        public String key() {
            return podKey(name());
        }

        @Override
        public String backoffKey() {
            return taskBackoffKey(factory.task().name());
        }
    }

    record DeletePod(JobPodFacts pod) implements JobAction {
        @Override
        public String key() {
            return podKey(pod.name());
        }

        @Override
        public String backoffKey() {
            return "deletions";
        }
    }

    /** Deletes a lost pod without waiting for its kubelet to confirm that it has stopped. */
    record ForceDeletePod(String name, String uid, String node) implements JobAction {
        public static String key(String uid) {
            return "lost pod/" + uid;
        }

        @Override
        public String key() {
            return key(uid);
        }

        /** The event to record once it is done. */
        public EventContent event() {
            return EventContent.warning(
                    TerminatingPod.LOST,
                    "pod " + name + " was force-deleted, as its grace period has passed and its node "
                            + WireValues.quote(node) + " is unreachable");
        }
    }

    /**
     * Reads the job from the API server before a deleted pod is replaced. When a job is deleted, the pods' deletions
     * may be seen before the job's, and those pods must not be recreated.
     */
    record ConfirmJobExists(long deletionNumber) implements JobAction {
        @Override
        public String key() {
            return "confirmation";
        }
    }

    /** A write to an object that the job's pods need. */
    sealed interface DependentAction extends JobAction {}

    record CreateDependent(Job owner, DependentResource dependent) implements DependentAction {
        @Override
        public String key() {
            return dependent.key();
        }
    }

    record UpdateDependent(DependentResourceFacts stored, DependentResource dependent) implements DependentAction {
        @Override
        public String key() {
            return dependent.key();
        }
    }

    record DeleteDependent(DependentResourceFacts stored) implements DependentAction {
        @Override
        public String key() {
            return stored.key();
        }
    }

    /** Writes the names of the claims that were made into spec.volumes, by position. */
    record WriteClaimNames(Map<Integer, String> names) implements JobAction {
        @Override
        public String key() {
            return CLAIM_NAMES;
        }
    }

    record DeleteCommand(ObjectRef command) implements JobAction {
        @Override
        public String key() {
            return "command/" + command.uid();
        }
    }

    /** Deletes a job whose time to live is over, unless it has changed since this version. */
    record DeleteJob(String version) implements JobAction {
        @Override
        public String key() {
            return EXPIRY;
        }
    }

    /** Annotates the job as meant for another cluster. */
    record MarkForwarded() implements JobAction {
        @Override
        public String key() {
            return FORWARDING;
        }
    }

    /**
     * Writes the status, with a resourceVersion precondition so that each decision takes effect once.
     *
     * @param enteredPhase the phase if it is new, and otherwise null
     * @param events the events to record once it is stored
     * @param routine whether it has no new phase, result or warning, and so may wait behind other writes
     */
    record WriteStatus(
            String version,
            ObjectNode patch,
            @Nullable JobPhase enteredPhase,
            List<EventContent> events,
            boolean routine)
            implements JobAction {
        @Override
        public String key() {
            return STATUS;
        }
    }
}
