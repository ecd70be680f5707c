package io.merapi.simulation;

import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ConstantDescs;

/**
 * Bugs that the checkers must catch. Each is planted in the bytecode of a copy of the services, so the product has no
 * switch for it. A bug names the class and the methods that it edits: when those are renamed, it is reported as missed
 * until it is updated here.
 */
enum PlantedBug {
    SKIP_A_ROLLBACK("Trial", "close", "would fit", (code, element) -> {
        if (element instanceof InvokeInstruction call && call.name().equalsString("rollBack")) {
            code.pop2();
        } else {
            code.with(element);
        }
    }),
    FORGET_AN_ASSUMED_BIND("PodCache", "nextStage", "is bound although", (code, element) -> {
        if (element instanceof FieldInstruction read && read.name().equalsString("ASSUMED")) {
            code.aconst_null();
        } else {
            code.with(element);
        }
    }),
    COUNT_A_RETRY_TWICE("JobStateMachine", "applyAction", "retries", (code, element) -> {
        if (element instanceof OperatorInstruction sum && sum.opcode() == Opcode.IADD) {
            code.iconst_2().imul();
        }
        code.with(element);
    }),
    END_A_CHARGE_AT_DELETION("QueueCharges", "onPodChanged", "past its capability", (code, element) -> {
        if (element instanceof InvokeInstruction call && call.name().equalsString("isLost")) {
            code.pop2().instanceOf(ConstantDescs.CD_Object);
        } else {
            code.with(element);
        }
    }),
    REPRIEVE_NO_VICTIM("VictimReprieve", "reprieveMost|reprieveAll", "not needed", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.with(element);
        }
    }),
    RECONCILE_GANGS_FOR_EVER("SchedulingCycle", "reconcileChangedGangs", "never returns", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.pop().iconst_1();
        }
        code.with(element);
    });

    /** Part of the message of the checker that must catch it. */
    final String symptom;

    private final String simpleClassName;
    private final String methods;

    @SuppressWarnings("ImmutableEnumChecker")
    private final CodeTransform edit;

    /** @param methods a pattern for the names of the methods whose code is edited */
    PlantedBug(String simpleClassName, String methods, String symptom, CodeTransform edit) {
        this.simpleClassName = simpleClassName;
        this.methods = methods;
        this.symptom = symptom;
        this.edit = edit;
    }

    boolean isIn(String className) {
        return className.endsWith("." + simpleClassName);
    }

    ClassTransform transform() {
        return ClassTransform.transformingMethodBodies(
                each -> each.methodName().stringValue().matches(methods), edit);
    }
}
