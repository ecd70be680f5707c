package io.merapi.controller.core.job;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.placement.TerminatingPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.Change;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.plugins.Companion;
import io.merapi.controller.core.plugins.CompanionFact;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The writes that move a job on. */
public sealed interface JobAction extends Change {
    String GROUP = "group";
    String STATUS = "status";
    String FORWARDING = "forwarding";
    String CLAIM_NAMES = "claim names";
    String EXPIRY = "deletion";

    static String podKey(String name) {
        return "pod/" + name;
    }

    static String taskSubject(String task) {
        return "task/" + task;
    }

    /** A write to the job's PodGroup. */
    sealed interface OnGroup extends JobAction {
        @Override
        default String key() {
            return GROUP;
        }
    }

    record CreateGroup(PodGroup group) implements OnGroup {}

    record UpdateGroup(ObjectRef group, ObjectNode patch) implements OnGroup {}

    record DeleteGroup(ObjectRef group) implements OnGroup {}

    /** The manifest is made only when the pod's turn comes. */
    record CreatePod(PodMould mould, int index) implements JobAction {
        public String name() {
            return mould.podName(index);
        }

        @Override
        public String key() {
            return podKey(name());
        }

        @Override
        public String subject() {
            return taskSubject(mould.task().name());
        }
    }

    record DeletePod(PodFact pod) implements JobAction {
        @Override
        public String key() {
            return podKey(pod.name());
        }

        @Override
        public String subject() {
            return "deletions";
        }
    }

    /** Deletes a lost pod without waiting for its kubelet to confirm that it has stopped. */
    record ForceDeletePod(String name, String uid, String node) implements JobAction {
        static String key(String uid) {
            return "lost pod/" + uid;
        }

        @Override
        public String key() {
            return key(uid);
        }

        /** The event to record once it is done. */
        public Notice notice() {
            return Notice.warning(
                    TerminatingPod.LOST,
                    "pod " + name + " was force-deleted, as its grace period has passed and its node "
                            + Wire.quote(node) + " is unreachable");
        }
    }

    /**
     * Reads the job from the API server. When a job is deleted its pods may be seen to go before it is, and they must not be
     * replaced.
     */
    record ConfirmJob(long loss) implements JobAction {
        @Override
        public String key() {
            return "confirmation";
        }
    }

    /** A write to an object that the job's pods need. */
    sealed interface OnCompanion extends JobAction {}

    record CreateCompanion(Job owner, Companion companion) implements OnCompanion {
        @Override
        public String key() {
            return companion.key();
        }
    }

    record UpdateCompanion(CompanionFact stored, Companion companion) implements OnCompanion {
        @Override
        public String key() {
            return companion.key();
        }
    }

    record DeleteCompanion(CompanionFact stored) implements OnCompanion {
        @Override
        public String key() {
            return stored.key();
        }
    }

    /** Writes the names of the claims that were made into spec.volumes, by position. */
    record NameClaims(Map<Integer, String> names) implements JobAction {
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
     * Applies only to the version that it was planned from, so what follows from it happens once.
     *
     * @param entered the phase, if it is new
     * @param notices the events to record once it is stored
     * @param routine whether it holds no new phase, result or trouble, and so may wait
     */
    record WriteStatus(
            String version, ObjectNode patch, @Nullable JobPhase entered, List<Notice> notices, boolean routine)
            implements JobAction {
        @Override
        public String key() {
            return STATUS;
        }
    }
}
