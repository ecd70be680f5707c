package io.merapi.simulation;

import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.OperatorInstruction;

/** Bugs that the checkers must catch. Each is planted in the bytecode of a copy of the services, so the product has no switch for it. */
enum PlantedBug {
    SKIP_A_ROLLBACK("io.merapi.scheduler.placement.Trial", "close", (code, element) -> {
        if (element instanceof InvokeInstruction call && call.name().equalsString("rollBack")) {
            code.pop2();
        } else {
            code.with(element);
        }
    }),
    FORGET_AN_ASSUMED_BIND("io.merapi.scheduler.model.Pods", "stage", (code, element) -> {
        if (element instanceof FieldInstruction read && read.name().equalsString("ASSUMED")) {
            code.aconst_null();
        } else {
            code.with(element);
        }
    }),
    COUNT_A_RETRY_TWICE("io.merapi.controller.core.job.Lifecycle", "act", (code, element) -> {
        if (element instanceof OperatorInstruction sum && sum.opcode() == Opcode.IADD) {
            code.iconst_2().imul();
        }
        code.with(element);
    });

    private final String type;
    private final String method;

    @SuppressWarnings("ImmutableEnumChecker")
    private final CodeTransform edit;

    PlantedBug(String type, String method, CodeTransform edit) {
        this.type = type;
        this.method = method;
        this.edit = edit;
    }

    boolean isIn(String className) {
        return type.equals(className);
    }

    ClassTransform transform() {
        return ClassTransform.transformingMethodBodies(each -> each.methodName().equalsString(method), edit);
    }
}
