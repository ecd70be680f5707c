package io.merapi.simulation;

import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ConstantDescs;

/** Bugs that the checkers must catch. Each is planted in the bytecode of a copy of the services, so the product has no switch for it. */
enum PlantedBug {
    SKIP_A_ROLLBACK("scheduler.placement.Trial", "close", "would fit", (code, element) -> {
        if (element instanceof InvokeInstruction call && call.name().equalsString("rollBack")) {
            code.pop2();
        } else {
            code.with(element);
        }
    }),
    FORGET_AN_ASSUMED_BIND("scheduler.model.Pods", "stage", "is bound although", (code, element) -> {
        if (element instanceof FieldInstruction read && read.name().equalsString("ASSUMED")) {
            code.aconst_null();
        } else {
            code.with(element);
        }
    }),
    COUNT_A_RETRY_TWICE("controller.core.job.Lifecycle", "act", "retries", (code, element) -> {
        if (element instanceof OperatorInstruction sum && sum.opcode() == Opcode.IADD) {
            code.iconst_2().imul();
        }
        code.with(element);
    }),
    END_A_CHARGE_AT_DELETION("scheduler.model.Charges", "follow", "past its capability", (code, element) -> {
        if (element instanceof InvokeInstruction call && call.name().equalsString("isLost")) {
            code.pop2().instanceOf(ConstantDescs.CD_Object);
        } else {
            code.with(element);
        }
    }),
    SPARE_NO_VICTIM("scheduler.eviction.Sparing", "spareMost|spareAll", "not needed", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.with(element);
        }
    }),
    REVIEW_FOR_EVER("scheduler.decide.Allocator", "reviewChanged", "never returns", (code, element) -> {
        if (element instanceof ReturnInstruction) {
            code.pop().iconst_1();
        }
        code.with(element);
    });

    /** Part of the message of the checker that must catch it. */
    final String symptom;

    private final String type;
    private final String methods;

    @SuppressWarnings("ImmutableEnumChecker")
    private final CodeTransform edit;

    PlantedBug(String type, String methods, String symptom, CodeTransform edit) {
        this.type = "io.merapi." + type;
        this.methods = methods;
        this.symptom = symptom;
        this.edit = edit;
    }

    boolean isIn(String className) {
        return type.equals(className);
    }

    ClassTransform transform() {
        return ClassTransform.transformingMethodBodies(
                each -> each.methodName().stringValue().matches(methods), edit);
    }
}
