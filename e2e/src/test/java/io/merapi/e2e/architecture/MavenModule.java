package io.merapi.e2e.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.merapi.sandbox.config.ProjectPaths;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** A module of the build, by its path in the root pom, with its compiled classes. */
record MavenModule(String path) {
    private static final Path ROOT = ProjectPaths.current().root();
    private static final Pattern MODULE = Pattern.compile("<module>(.*?)</module>");
    private static final Map<MavenModule, JavaClasses> IMPORTED = new ConcurrentHashMap<>();

    /** Reads the modules from the root pom. Those in a profile are left out with -Dquick, which does not build them. */
    static List<MavenModule> all() {
        try {
            String pom = Files.readString(ROOT.resolve("pom.xml"));
            String built = System.getProperty("quick") == null ? pom : pom.substring(0, pom.indexOf("<profiles>"));
            return MODULE.matcher(built)
                    .results()
                    .map(match -> new MavenModule(match.group(1)))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Whether this is one of the service's modules, such as scheduler/core for "scheduler". */
    boolean belongsTo(String service) {
        return path.startsWith(service + "/");
    }

    boolean hasMainCode() {
        return Files.exists(ROOT.resolve(path).resolve("src/main/java"));
    }

    /** The module's main classes, or its test classes if it consists of tests only. */
    JavaClasses classes() {
        return IMPORTED.computeIfAbsent(this, MavenModule::importClasses);
    }

    private JavaClasses importClasses() {

        Path compiled = ROOT.resolve(path).resolve(hasMainCode() ? "target/classes" : "target/test-classes");
        assertThat(compiled)
                .as("%s must be compiled first: build from the root, and list it before e2e in pom.xml", path)
                .isNotEmptyDirectory();
        return new ClassFileImporter()
                .withImportOption(location -> !location.contains("/jmh_generated/"))
                .importPath(compiled);
    }

    @Override
    public String toString() {
        return path;
    }
}
