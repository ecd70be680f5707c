package io.merapi.simulation;

import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ConstantDescs;
import java.util.stream.Stream;

/**
 * Bugs that the checkers must catch. Each is planted in the bytecode of a copy of the services, so the product has no
 * switch for it. A bug names the class and the methods that it edits, so it must follow their renaming.
 */
enum PlantedBug {
    SKIP_A_ROLLBACK("scheduler.placement.Trial", "close", "would fit", (code, element) -> {
        if (element instanceof InvokeInstruction call && call.name().equalsString("rollBack")) {
            code.pop2();
        } else {
            code.with(element);
        }
    }),
    FORGET_AN_ASSUMED_BIND("scheduler.cache.PodCache", "nextStage", "is bound although", (code, element) -> {
        if (element instanceof FieldInstruction read && read.name().equalsString("ASSUMED")) {
            code.aconst_null();
        } else {
            code.with(element);
        }
    }),
    COUNT_A_RETRY_TWICE("controller.core.job.lifecycle.JobStateMachine", "applyAction", "retries", (code, element) -> {
        if (element instanceof OperatorInstruction sum && sum.opcode() == Opcode.IADD) {
            code.iconst_2().imul();
        }
        code.with(element);
    }),
    RECORD_AN_EVICTION_AGAIN(
            "controller.core.job.history.Interruption", "isRecordedIn", "more pod events", (code, element) -> {
                if (element instanceof ReturnInstruction) {
                    code.pop().iconst_0();
                }
                code.with(element);
            }),
    END_A_CHARGE_AT_DELETION(
            "scheduler.cache.PodQueueCharges", "onPodChanged", "past its capability", (code, element) -> {
                if (element instanceof InvokeInstruction call && call.name().equalsString("isLost")) {
                    code.pop2().instanceOf(ConstantDescs.CD_Object);
                } else {
                    code.with(element);
                }
            }),
    REPRIEVE_NO_VICTIM(
            "scheduler.preemption.VictimReprieve", "reprieveMost|reprieveAll", "not needed", (code, element) -> {
                if (element instanceof ReturnInstruction) {
                    code.with(element);
                }
            }),
    IGNORE_A_CARDS_MEMORY("scheduler.cards.ReplicatedCards", "plus", "overbooks the memory", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.pop().aload(0);
        }
        code.with(element);
    }),
    IGNORE_NODE_RESERVATIONS("scheduler.cache.NodeReservationAccess", "allows", "would run into", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.pop().iconst_1();
        }
        code.with(element);
    }),
    COUNT_RECORDED_USAGE_AGAIN(
            "scheduler.usage.UsageRecordState", "observe", "CPU-seconds are recorded", (code, element) -> {
                if (element instanceof FieldInstruction write
                        && write.opcode() == Opcode.PUTFIELD
                        && write.name().equalsString("countFrom")) {
                    code.pop2();
                } else {
                    code.with(element);
                }
            }),
    TRUST_THE_CLASS_OF_A_POD(
            "scheduler.queuepolicy.QueueAccessCheck", "checkPodClasses", "on its own class", (code, element) -> {
                if (element instanceof ReturnInstruction) {
                    code.pop().aconst_null();
                }
                code.with(element);
            }),
    FORGET_THE_TIME_AT_A_STOP(
            "scheduler.runlimit.RunTimeClock", "afterStop", "runs past its time limit", (code, element) -> {
                if (element instanceof ReturnInstruction) {
                    code.pop().aconst_null();
                }
                code.with(element);
            }),
    FORGET_A_USERS_OTHER_JOBS("scheduler.cache.UserCache", "gangCount", "takes its user past", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.pop().iconst_0();
        }
        code.with(element);
    }),
    END_NO_RUN_OF_A_GROUP("scheduler.history.GroupHistory", "endRun", "a run that never ends", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.with(element);
        }
    }),
    KEEP_THE_PODS_OF_AN_EDITED_JOB(
            "controller.core.job.lifecycle.SpecEdit", "hasOutdatedObjects", "from before its edit", (code, element) -> {
                if (element instanceof ReturnInstruction) {
                    code.pop().iconst_0();
                }
                code.with(element);
            }),
    RECONCILE_GANGS_FOR_EVER(
            "scheduler.cycle.SchedulingCycle", "reconcileChangedGangs", "never returns", (code, element) -> {
                if (element instanceof ReturnInstruction) {
                    code.pop().iconst_1();
                }
                code.with(element);
            });

    /** Part of the message of the checker that must catch it. */
    final String symptom;

    private final String className;
    private final String methods;

    @SuppressWarnings("ImmutableEnumChecker")
    private final CodeTransform edit;

    /** @param methods a pattern for the names of the methods whose code is edited */
    PlantedBug(String className, String methods, String symptom, CodeTransform edit) {
        this.className = "io.merapi." + className;
        this.methods = methods;
        this.symptom = symptom;
        this.edit = edit;
    }

    boolean isIn(String loadedClass) {
        return className.equals(loadedClass);
    }

    /** Whether a method of the edited name still exists. It throws if the class does not. */
    boolean hasTarget() throws ClassNotFoundException {
        return Stream.of(Class.forName(className).getDeclaredMethods())
                .anyMatch(method -> method.getName().matches(methods));
    }

    ClassTransform transform() {
        return ClassTransform.transformingMethodBodies(
                each -> each.methodName().stringValue().matches(methods), edit);
    }
}
