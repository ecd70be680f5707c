package io.merapi.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.error.CommandException;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.manifests.ManifestValidator;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.controller.core.bootstrap.DeclaredObject;
import io.merapi.controller.core.hypernode.DiscoveryConfig;
import io.merapi.fuzz.contract.ParserContract;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.ConfigException;
import java.io.ByteArrayInputStream;
import java.util.HashMap;
import java.util.List;

/** The fuzz targets for parsers of whole files: the services' configuration and users' manifests. */
final class FileTargets {
    private FileTargets() {}

    static void schedulerConf(String text) {
        ParserContract.parseOrReject(ConfigException.class, () -> SchedulerConfigParser.parse(text))
                .ifPresent(config -> {
                    assertThat(config.actions()).isNotEmpty();
                    assertThat(config.warnings())
                            .hasSizeLessThanOrEqualTo(100)
                            .allSatisfy(ParserContract::assertShortMessage);
                    String redacted = ObjectRedactor.redactSchedulerConf(text);
                    ParserContract.parseOrReject(ConfigException.class, () -> SchedulerConfigParser.parse(redacted))
                            .ifPresent(saved -> assertThat(saved.loadSource()).isNull());
                });
    }

    static void controllerConf(String text) {
        ParserContract.parseOrReject(IllegalArgumentException.class, () -> DiscoveryConfig.parse(text))
                .ifPresent(config -> {
                    assertThat(config.warnings())
                            .hasSizeLessThanOrEqualTo(100)
                            .allSatisfy(ParserContract::assertShortMessage);
                    assertThat(config.topologies().values())
                            .allSatisfy(labels -> assertThat(labels).doesNotHaveDuplicates());
                });
        ParserContract.parseOrReject(
                        IllegalArgumentException.class,
                        () -> DeclaredObject.parse(DeclaredObject.DeclaredKind.QUEUES, text))
                .ifPresent(FileTargets::checkAllGetApplied);
    }

    /** Whatever parents the entries name, each must be applied eventually, and not again after that. */
    private static void checkAllGetApplied(List<DeclaredObject> declared) {
        var applied = new HashMap<String, String>();
        for (int round = 0; round < declared.size(); round++) {
            DeclaredObject.toApply(declared, applied).forEach(each -> applied.put(each.name(), each.digest()));
        }
        assertThat(applied).hasSameSizeAs(declared);
        assertThat(DeclaredObject.toApply(declared, applied)).isEmpty();
    }

    static void manifest(byte[] bytes) {
        ParserContract.parseOrReject(
                        CommandException.class,
                        () -> ManifestReader.read("f", ManifestReader.readText("f", new ByteArrayInputStream(bytes))))
                .ifPresent(documents -> documents.forEach(FileTargets::checkDocument));
    }

    private static void checkDocument(ManifestDocument manifestDocument) {
        assertThat(manifestDocument.lineOfPointer().applyAsInt("/spec/tasks/0/name"))
                .isPositive();
        ParserContract.parseOrReject(CommandException.class, () -> SnapshotFormat.readHeader(manifestDocument));
        SchedulingKinds.of(manifestDocument.json()).ifPresent(kind -> {
            ParserContract.parseOrReject(CommandException.class, () -> {
                ManifestValidator.validate(manifestDocument, kind);
                return kind;
            });
            assertThat(ObjectRedactor.redact(kind, manifestDocument.json())
                            .json()
                            .at("/metadata/managedFields")
                            .isMissingNode())
                    .isTrue();
        });
    }
}
