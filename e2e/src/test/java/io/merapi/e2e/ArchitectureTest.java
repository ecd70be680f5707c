package io.merapi.e2e;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.merapi.sandbox.config.ProjectPaths;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The boundaries between modules, checked on their compiled classes. */
class ArchitectureTest {
    private static final List<String> SERVICES = List.of("admission", "controller", "scheduler");
    private static final String[] FRAMEWORKS = {
        "io.quarkus..",
        "io.smallrye..",
        "io.vertx..",
        "io.micrometer..",
        "io.javaoperatorsdk..",
        "jakarta..",
        "org.eclipse.microprofile..",
        "org.jboss.."
    };
    private static final Pattern IMPURE_TYPE = Pattern.compile(String.join(
            "|",
            "io\\.merapi\\.client\\..*",
            "io\\.fabric8\\.kubernetes\\.client\\.(\\w*Client\\w*|(dsl|http|informers)\\..*)",
            "java\\.net\\.(http\\..*|\\w*Socket\\w*|InetAddress|URL)",
            "java\\.nio\\.(file|channels)\\..*",
            "java\\.io\\.File\\w*",
            "java\\.lang\\.(Thread|ProcessBuilder|Runtime)",
            "java\\.util\\.Timer",
            "java\\.util\\.concurrent\\.(\\w*Executor\\w*|\\w*Future|ForkJoin\\w*|ThreadLocalRandom)",
            "java\\.security\\.SecureRandom",
            "java\\.time\\.(Clock|InstantSource)"));
    private static final Pattern UNBOUNDED_TIME =
            Pattern.compile("java\\.time\\.(\\w+\\.parse|Instant\\.ofEpochSecond|Duration\\.toNanos)\\(.*");
    private static final Pattern IMPURE_MEMBER = Pattern.compile(String.join(
            "|",
            "java\\.time\\.\\w+\\.now\\(.*",
            "java\\.lang\\.System\\.(currentTimeMillis|nanoTime|getenv|getProperty|out|err).*",
            "java\\.lang\\.Math\\.random\\(\\)",
            "java\\.util\\.UUID\\.randomUUID\\(\\)",
            "java\\.util\\.(Random|SplittableRandom|Date)\\.<init>\\(\\)",
            "java\\.util\\..*\\.parallel(Stream)?\\(\\)"));

    @ParameterizedTest
    @ValueSource(strings = {"api-crds", "admission/core", "controller/core", "scheduler/core"})
    void knowsNoFramework(String module) {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(FRAMEWORKS)
                .check(classesOf(module));
    }

    @ParameterizedTest
    @FieldSource("SERVICES")
    void aCoreIsPure(String service) {
        noClasses()
                .should()
                .dependOnClassesThat(describe(
                        "do I/O, tell the time or run threads",
                        type -> IMPURE_TYPE.matcher(type.getName()).matches()))
                .orShould()
                .accessTargetWhere(describe(
                        "the target is a hidden input",
                        (JavaAccess<?> access) -> IMPURE_MEMBER
                                .matcher(access.getTarget().getFullName())
                                .matches()))
                .check(classesOf(service + "/core"));
    }

    @ParameterizedTest
    @FieldSource("SERVICES")
    void nothingButItselfDependsOnAService(String service) {
        Stream<String> others =
                SERVICES.stream().filter(other -> !other.equals(service)).flatMap(ArchitectureTest::modulesOf);

        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.merapi." + service + "..")
                .check(classesOf(Stream.concat(others, Stream.of("api-crds", "api-client"))
                        .toArray(String[]::new)));
    }

    @ParameterizedTest
    @FieldSource("SERVICES")
    void aServiceKeepsToItsPackage(String service) {
        noClasses()
                .should()
                .resideOutsideOfPackage("io.merapi." + service + "..")
                .check(classesOf(modulesOf(service).toArray(String[]::new)));
    }

    @Test
    void theCommandLinesSimulationIsPure() {
        noClasses()
                .that()
                .resideInAnyPackage("..cli.sim..", "..cli.why..", "..cli.views..")
                .should()
                .dependOnClassesThat(describe(
                        "do I/O, tell the time or run threads",
                        type -> IMPURE_TYPE.matcher(type.getName()).matches()
                                || type.getPackageName().endsWith("cli.kube")))
                .orShould()
                .accessTargetWhere(describe(
                        "the target is a hidden input",
                        (JavaAccess<?> access) -> IMPURE_MEMBER
                                .matcher(access.getTarget().getFullName())
                                .matches()))
                .check(classesOf("cli"));
    }

    @ParameterizedTest
    @FieldSource("SERVICES")
    void aServiceLeavesWhatCanOverflowATimeToTimes(String service) {
        noClasses()
                .should()
                .accessTargetWhere(describe(
                        "the target reads a time without clamping it, or counts nanoseconds without saturating",
                        (JavaAccess<?> access) -> UNBOUNDED_TIME
                                .matcher(access.getTarget().getFullName())
                                .matches()))
                .check(classesOf(modulesOf(service).toArray(String[]::new)));
    }

    @Test
    void noPackageIsAGrabBag() {
        Stream<String> all = Stream.concat(
                SERVICES.stream().flatMap(ArchitectureTest::modulesOf),
                Stream.of("api-crds", "api-client", "cli", "e2e"));

        noClasses()
                .should()
                .resideInAnyPackage("..util..", "..utils..", "..common..", "..helpers..", "..misc..")
                .check(classesOf(all.toArray(String[]::new)));
    }

    private static Stream<String> modulesOf(String service) {
        return Stream.of(service + "/core", service + "/service");
    }

    private static JavaClasses classesOf(String... modules) {
        List<Path> folders = Stream.of(modules)
                .map(module -> ProjectPaths.current().root().resolve(module).resolve("target/classes"))
                .toList();
        assertThat(folders)
                .as("the modules' compiled classes")
                .allSatisfy(folder -> assertThat(folder).isNotEmptyDirectory());
        return new ClassFileImporter().importPaths(folders);
    }
}
