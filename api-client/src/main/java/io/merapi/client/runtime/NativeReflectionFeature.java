package io.merapi.client.runtime;

import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import io.fabric8.kubernetes.api.builder.Builder;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.runtime.RawExtension;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.utils.Utils;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.graalvm.nativeimage.hosted.Feature;
import org.graalvm.nativeimage.hosted.RuntimeClassInitialization;
import org.graalvm.nativeimage.hosted.RuntimeReflection;
import org.jspecify.annotations.Nullable;

/**
 * A GraalVM feature that registers for reflection the types that Jackson reads or writes: the {@link #roots} that an
 * executable names, and every type that their fields lead to. Quarkus's Kubernetes extension would register every kind
 * and its builders, which doubles the executable's size and build time.
 */
public abstract class NativeReflectionFeature implements Feature {
    private static final List<Class<?>> KUBECONFIG = List.of(
            io.fabric8.kubernetes.api.model.Config.class,
            Config.ExecCredential.class,
            RawExtension.class,
            GenericKubernetesResource.class);

    private final Set<Type> seen = new HashSet<>();

    /** The types that the executable reads or writes with Jackson. */
    protected abstract List<Class<?>> roots();

    @Override
    public void beforeAnalysis(BeforeAnalysisAccess access) {
        KUBECONFIG.forEach(this::visit);
        roots().forEach(this::visit);
    }

    @Override
    public void afterRegistration(AfterRegistrationAccess access) {
        // This fabric8 class holds a random number generator and a thread pool, which cannot be created at build time.
        RuntimeClassInitialization.initializeAtRunTime(Utils.class);
    }

    private void visit(@Nullable Type type) {
        if (type == null || !seen.add(type)) {
            return;
        }
        if (type instanceof ParameterizedType generic) {
            visit(generic.getRawType());
            Arrays.stream(generic.getActualTypeArguments()).forEach(this::visit);
        } else if (type instanceof Class<?> plain && isModel(plain)) {
            register(plain);
            visit(plain.getGenericSuperclass());
            Arrays.stream(plain.getInterfaces()).forEach(this::visit);
            visitCodecs(plain);
            for (Field field : plain.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    visit(field.getGenericType());
                    visitCodecs(field);
                }
            }
        }
    }

    private static boolean isModel(Class<?> type) {
        return type.getName().startsWith("io.merapi.") || type.getName().startsWith("io.fabric8.");
    }

    private static void register(Class<?> type) {
        RuntimeReflection.register(type);
        RuntimeReflection.registerAllRecordComponents(type);
        RuntimeReflection.register(type.getDeclaredConstructors());
        RuntimeReflection.register(type.getDeclaredFields());
        RuntimeReflection.register(Arrays.stream(type.getDeclaredMethods())
                .filter(method -> !Builder.class.isAssignableFrom(method.getReturnType()))
                .toArray(Method[]::new));
    }

    private static void visitCodecs(AnnotatedElement element) {
        Stream.<Class<?>>concat(
                        Stream.ofNullable(element.getAnnotation(JsonDeserialize.class))
                                .map(JsonDeserialize::using),
                        Stream.ofNullable(element.getAnnotation(JsonSerialize.class))
                                .map(JsonSerialize::using))
                .forEach(codec -> {
                    RuntimeReflection.register(codec);
                    RuntimeReflection.register(codec.getDeclaredConstructors());
                });
    }
}
