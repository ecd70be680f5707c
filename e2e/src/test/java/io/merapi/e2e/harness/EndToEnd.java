package io.merapi.e2e.harness;

import io.merapi.sandbox.config.Component;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a class's tests on the shared sandbox. A test, its constructor and its set-up may each take a {@link Cluster},
 * which has no nodes, no work, and no queues but root and default.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@Tag("e2e")
@ExtendWith(ClusterExtension.class)
public @interface EndToEnd {
    /** Services that are stopped during these tests, so that a test can act in their place. */
    Component[] without() default {};
}
