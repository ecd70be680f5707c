package io.merapi.simulation;

import io.merapi.inmemory.InMemoryCluster;
import io.merapi.simulation.checkers.InfiniteLoopGuard;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Loads a copy of the services with edited bytecode: each loop reports to the {@link InfiniteLoopGuard}, and a {@link
 * PlantedBug} may be inserted.
 */
final class InstrumentingClassLoader extends ClassLoader {
    private static final List<String> PRODUCT = List.of("io.merapi.scheduler.", "io.merapi.controller.");

    private final ClassFile files =
            ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.defaultResolver()
                    .orElse(ClassHierarchyResolver.ofResourceParsing(InstrumentingClassLoader.class.getClassLoader()))
                    .cached()));
    private final List<PlantedBug> bugs;

    InstrumentingClassLoader(PlantedBug... bugs) {
        super(InstrumentingClassLoader.class.getClassLoader());
        this.bugs = List.of(bugs);
    }

    SeedResult run(long seed) {
        try {
            var run = loadClass(Simulation.class.getName()).getDeclaredMethod("run", long.class);
            run.setAccessible(true);
            return (SeedResult) run.invoke(null, seed);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("seed " + seed + " could not be run", e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        // These classes are not edited, but they must link to the edited ones.
        boolean linksToProduct = (name.startsWith(getClass().getPackageName())
                        || name.startsWith(InMemoryCluster.class.getPackageName()))
                && !name.equals(SeedResult.class.getName());
        if (!linksToProduct && !isProduct(name)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : findClass(name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (file == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = isProduct(name) ? edit(name, file.readAllBytes()) : file.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private static boolean isProduct(String name) {
        return PRODUCT.stream().anyMatch(name::startsWith);
    }

    private byte[] edit(String name, byte[] original) {
        byte[] bytes = original;
        for (PlantedBug bug : bugs) {
            if (bug.isIn(name)) {
                bytes = files.transformClass(files.parse(bytes), bug.transform());
            }
        }
        return files.transformClass(
                files.parse(bytes),
                ClassTransform.transformingMethodBodies(
                        CodeTransform.ofStateful(InstrumentingClassLoader::countLoops)));
    }

    private static CodeTransform countLoops() {
        Set<Label> passed = new HashSet<>();
        return (code, element) -> {
            if (element instanceof LabelTarget target) {
                passed.add(target.label());
            } else if (element instanceof BranchInstruction jump && passed.contains(jump.target())) {
                code.invokestatic(
                        ClassDesc.of(InfiniteLoopGuard.class.getName()), "countIteration", ConstantDescs.MTD_void);
            }
            code.with(element);
        };
    }
}
