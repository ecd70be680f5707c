package io.merapi.e2e.integrations;

import java.util.Collections;
import java.util.List;

/** The application that the tests run: tasks for eight executors. Spark is not on the tests' class path, hence the reflection. */
public final class SparkDriver {
    private SparkDriver() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Object context = Class.forName("org.apache.spark.api.java.JavaSparkContext")
                .getConstructor()
                .newInstance();
        Object tasks = context.getClass()
                .getMethod("parallelize", List.class, int.class)
                .invoke(context, Collections.nCopies(8, 0), 8);
        tasks.getClass().getMethod("count").invoke(tasks);
    }
}
