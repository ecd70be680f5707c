package io.merapi.e2e.architecture;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Checks the boundaries between modules and between packages, on the compiled classes of every module in the root pom.
 */
class ArchitectureTest {
    private static final List<String> SERVICES = List.of("admission", "controller", "scheduler");

    private static final List<String> LIBRARIES = List.of("api-crds", "api-client");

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

    private static final DescribedPredicate<JavaClass> OPEN_SOCKETS = typesMatching(
            "open sockets",
            "io\\.merapi\\.client\\..*\\.(ApiServerClient|Watch|LeaderElector)",
            "io\\.fabric8\\.kubernetes\\.client\\.(\\w*Client\\w*|(dsl|http|informers)\\..*)",
            "java\\.net\\.(http\\..*|\\w*Socket\\w*|InetAddress|URL)",
            "java\\.nio\\.channels\\..*");

    private static final DescribedPredicate<JavaClass> START_THREADS = typesMatching(
            "start threads or processes",
            "java\\.lang\\.(Thread|ProcessBuilder|Runtime)",
            "java\\.util\\.Timer",
            "java\\.util\\.concurrent\\.(\\w*Executor\\w+|\\w+Executor|ForkJoin\\w*)");

    private static final DescribedPredicate<JavaClass> HAVE_SIDE_EFFECTS = OPEN_SOCKETS
            .or(START_THREADS)
            .or(typesMatching(
                    "use files or unseeded random numbers",
                    "java\\.nio\\.file\\..*",
                    "java\\.io\\.File\\w*",
                    "java\\.util\\.concurrent\\.ThreadLocalRandom",
                    "java\\.security\\.SecureRandom"));

    private static final DescribedPredicate<JavaClass> ARE_ASYNCHRONOUS =
            typesMatching("run work asynchronously", "java\\.util\\.concurrent\\.(Executor|\\w*Future)");

    /** The wiring and the simulations may be handed these. A core takes the time as a value, and returns its writes. */
    private static final DescribedPredicate<JavaClass> ARE_CLIENTS_OR_CLOCKS = typesMatching(
            "belong to api-client or tell the time",
            "io\\.merapi\\.client\\..*",
            "java\\.time\\.(Clock|InstantSource)");

    private static final DescribedPredicate<JavaAccess<?>> HIDDEN_INPUT = membersMatching(
            "the target is the clock, the environment, the console, an unseeded random source or a parallel stream",
            "java\\.time\\.\\w+\\.(now|system|systemUTC|systemDefaultZone)\\(.*",
            "java\\.lang\\.System\\.(currentTimeMillis|nanoTime|getenv|getProperty|out|err).*",
            "java\\.lang\\.Math\\.random\\(\\)",
            "java\\.util\\.UUID\\.randomUUID\\(\\)",
            "java\\.util\\.(Random|SplittableRandom|Date)\\.<init>\\(\\)",
            "java\\.util\\..*\\.parallel(Stream)?\\(\\)");

    private static final DescribedPredicate<JavaAccess<?>> TIME_OVERFLOW = membersMatching(
            "the target reads a time without clamping it, or counts nanoseconds without saturating; use Times",
            "java\\.time\\.(\\w+\\.parse|Instant\\.ofEpochSecond|Duration\\.toNanos)\\(.*");

    static List<MavenModule> modules() {
        return MavenModule.all();
    }

    static Stream<MavenModule> cores() {
        return SERVICES.stream().map(service -> new MavenModule(service + "/core"));
    }

    /** The modules that run both in production and in the simulation, where one thread must be able to drive them. */
    static Stream<MavenModule> simulatedModules() {
        return modules().stream().filter(module -> module.path().matches(".*/(wiring|in-memory)"));
    }

    static Stream<MavenModule> frameworkFreeModules() {
        return Stream.of(Stream.of(new MavenModule("api-crds")), cores(), simulatedModules())
                .flatMap(modules -> modules);
    }

    @ParameterizedTest
    @MethodSource("modules")
    void packagesFormNoCycle(MavenModule module) {
        slices().matching("(**)").should().beFreeOfCycles().check(module.classes());
    }

    @ParameterizedTest
    @MethodSource("modules")
    void everyPackageHasALayerAndUsesOnlyLowerOnes(MavenModule module) {
        LayerTable table = LayerTable.of(module);
        Set<String> packages =
                module.classes().stream().map(JavaClass::getPackageName).collect(Collectors.toSet());

        assertThat(packages.stream().filter(name -> !table.hasLayerFor(name)))
                .as(
                        "packages in no layer. Add each to the table [%s] in %s, on a line after all that it uses",
                        module, LayerTable.FILE)
                .isEmpty();
        assertThat(table.unusedEntries(packages))
                .as("entries that match no package. Remove them from the table [%s] in %s", module, LayerTable.FILE)
                .isEmpty();
        assertThat(module.classes().stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(use -> module.classes()
                                .contain(use.getTargetClass()
                                        .getBaseComponentType()
                                        .getName()))
                        .filter(use -> !table.allows(
                                use.getOriginClass().getPackageName(),
                                use.getTargetClass().getPackageName()))
                        .map(Dependency::getDescription))
                .as(
                        "uses of a package in the same or a higher layer. Move the code down, or change the table [%s] in %s",
                        module, LayerTable.FILE)
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("modules")
    void noPackageHasAGenericName(MavenModule module) {
        noClasses()
                .should()
                .resideInAnyPackage("..util..", "..utils..", "..common..", "..helpers..", "..misc..")
                .check(module.classes());
    }

    @ParameterizedTest
    @MethodSource("frameworkFreeModules")
    void usesNoFramework(MavenModule module) {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(FRAMEWORKS)
                .check(module.classes());
    }

    @ParameterizedTest
    @MethodSource("simulatedModules")
    void usesNoThreadOrSocket(MavenModule module) {
        noClasses().should().dependOnClassesThat(OPEN_SOCKETS.or(START_THREADS)).check(module.classes());
    }

    @Test
    void theInMemoryClusterIsDeterministic() {
        noClasses()
                .should()
                .dependOnClassesThat(HAVE_SIDE_EFFECTS)
                .orShould()
                .accessTargetWhere(HIDDEN_INPUT)
                .check(new MavenModule("api-client/in-memory").classes());
    }

    @ParameterizedTest
    @MethodSource("cores")
    void aCoreIsPure(MavenModule core) {
        noClasses()
                .should()
                .dependOnClassesThat(HAVE_SIDE_EFFECTS.or(ARE_ASYNCHRONOUS).or(ARE_CLIENTS_OR_CLOCKS))
                .orShould()
                .accessTargetWhere(HIDDEN_INPUT)
                .check(core.classes());
    }

    @Test
    void theCommandLineSimulatesAndSummarisesWithoutIo() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..cli.simulate..", "..cli.estimate..", "..cli.why..", "..cli.nodes..", "..cli.queues..")
                .and()
                .haveNameNotMatching(".*Command(\\$.*)?")
                .or()
                .haveSimpleName("ResourceUtilization")
                .should()
                .dependOnClassesThat(HAVE_SIDE_EFFECTS
                        .or(ARE_ASYNCHRONOUS)
                        .or(JavaClass.Predicates.resideInAnyPackage("..cli.apiserver..", "..cli.kubeconfig..")))
                .orShould()
                .accessTargetWhere(HIDDEN_INPUT)
                .check(new MavenModule("cli").classes());
    }

    @ParameterizedTest
    @FieldSource("SERVICES")
    void neitherAnotherServiceNorALibraryDependsOnAService(String service) {
        modules().stream()
                .filter(module -> !module.belongsTo(service))
                .filter(module ->
                        LIBRARIES.contains(module.path()) || SERVICES.stream().anyMatch(module::belongsTo))
                .forEach(module -> noClasses()
                        .should()
                        .dependOnClassesThat()
                        .resideInAPackage("io.merapi." + service + "..")
                        .check(module.classes()));
    }

    @ParameterizedTest
    @FieldSource("SERVICES")
    void aServicesClassesAreAllInItsPackage(String service) {
        modulesOf(service)
                .forEach(module -> noClasses()
                        .should()
                        .resideOutsideOfPackage("io.merapi." + service + "..")
                        .check(module.classes()));
    }

    @ParameterizedTest
    @FieldSource("SERVICES")
    void aServiceCallsNoTimeMethodThatCanOverflow(String service) {
        modulesOf(service).stream()
                .filter(MavenModule::hasMainCode)
                .forEach(module ->
                        noClasses().should().accessTargetWhere(TIME_OVERFLOW).check(module.classes()));
    }

    private static List<MavenModule> modulesOf(String service) {
        List<MavenModule> modules =
                modules().stream().filter(module -> module.belongsTo(service)).toList();
        assertThat(modules).as("the modules of %s", service).isNotEmpty();
        return modules;
    }

    private static DescribedPredicate<JavaClass> typesMatching(String description, String... patterns) {
        Pattern names = Pattern.compile(String.join("|", patterns));
        return describe(description, type -> names.matcher(type.getName()).matches());
    }

    private static DescribedPredicate<JavaAccess<?>> membersMatching(String description, String... patterns) {
        Pattern names = Pattern.compile(String.join("|", patterns));
        return describe(
                description,
                access -> names.matcher(access.getTarget().getFullName()).matches());
    }
}
