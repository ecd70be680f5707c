package io.merapi.scheduler.prebind.dra.cel;

import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.BOOL;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.CallStyle.GLOBAL;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.CallStyle.MEMBER;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.INT;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.STRING;

import com.github.zafarkhaja.semver.Version;
import dev.cel.common.types.OpaqueType;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.stream.Stream;

/** Kubernetes' semantic version type in CEL. Build metadata plays no part in it. */
record CelSemver(Version version) implements Comparable<CelSemver> {
    static CelSemver parse(String text) {
        return new CelSemver(Version.tryParse(text)
                .orElseThrow(() -> new IllegalArgumentException(
                        WireValues.quote(text) + " is not a semantic version such as 1.2.3"))
                .withoutBuildMetadata());
    }

    @Override
    public int compareTo(CelSemver other) {
        return version.compareTo(other.version);
    }

    static void define(CelFunctions functions) {
        var type = new CelFunctions.CelAndJavaType<>(OpaqueType.create("kubernetes.Semver"), CelSemver.class);
        functions.add(GLOBAL, "semver", STRING, type, CelSemver::parse);
        functions.add(
                GLOBAL, "semver", STRING, BOOL, type, (text, lenient) -> parse(lenient ? normalized(text) : text));
        functions.add(GLOBAL, "isSemver", STRING, BOOL, Version::isValid);
        functions.add(
                GLOBAL,
                "isSemver",
                STRING,
                BOOL,
                BOOL,
                (text, lenient) -> Version.isValid(lenient ? normalized(text) : text));
        functions.add(MEMBER, "major", type, INT, semver -> semver.version.majorVersion());
        functions.add(MEMBER, "minor", type, INT, semver -> semver.version.minorVersion());
        functions.add(MEMBER, "patch", type, INT, semver -> semver.version.patchVersion());
        functions.addOrder(type);
    }

    /** Accepts a leading v, leading zeros, and a missing minor or patch number. */
    private static String normalized(String text) {
        List<String> parts = Stream.of(text.replaceFirst("^v", "").split("\\.", 3))
                .map(part -> part.replaceFirst("^0+(?=\\d)", ""))
                .toList();
        return String.join(".", parts) + ".0".repeat(3 - parts.size());
    }
}
