package io.merapi.e2e.integrations;

import java.util.Collections;
import java.util.List;

/**
 * The Spark application that {@link SparkTest} runs: 8 tasks, enough for 8 executors. It uses reflection because Spark
 * is not on the tests' class path.
 */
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
