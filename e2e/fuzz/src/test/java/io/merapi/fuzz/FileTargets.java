package io.merapi.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.files.Document;
import io.merapi.cli.files.Manifests;
import io.merapi.cli.files.Redaction;
import io.merapi.cli.files.Schema;
import io.merapi.cli.files.SnapshotFile;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Kinds;
import io.merapi.controller.core.declared.Declaration;
import io.merapi.controller.core.topology.DiscoveryConfig;
import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.ByteArrayInputStream;
import java.util.HashMap;
import java.util.List;

/** The parsers of whole files. */
final class FileTargets {
    private FileTargets() {}

    static void schedulerConf(String text) {
        Oracle.accepted(ConfigException.class, () -> SchedulerConfig.parse(text))
                .ifPresent(config -> {
                    assertThat(config.actions()).isNotEmpty();
                    assertThat(config.warnings()).hasSizeLessThanOrEqualTo(100).allSatisfy(Oracle::assertClear);
                    String redacted = Redaction.conf(text);
                    Oracle.accepted(ConfigException.class, () -> SchedulerConfig.parse(redacted))
                            .ifPresent(saved -> assertThat(saved.loads()).isNull());
                });
    }

    static void controllerConf(String text) {
        Oracle.accepted(IllegalArgumentException.class, () -> DiscoveryConfig.parse(text))
                .ifPresent(config -> {
                    assertThat(config.warnings()).hasSizeLessThanOrEqualTo(100).allSatisfy(Oracle::assertClear);
                    assertThat(config.topologies().values())
                            .allSatisfy(labels -> assertThat(labels).doesNotHaveDuplicates());
                });
        Oracle.accepted(IllegalArgumentException.class, () -> Declaration.parse(Declaration.Sort.QUEUES, text))
                .ifPresent(FileTargets::checkAllFallDue);
    }

    /** Whatever their parents, each entry is applied in the end, and then no more. */
    private static void checkAllFallDue(List<Declaration> declared) {
        var applied = new HashMap<String, String>();
        for (int round = 0; round < declared.size(); round++) {
            Declaration.due(declared, applied).forEach(each -> applied.put(each.name(), each.digest()));
        }
        assertThat(applied).hasSameSizeAs(declared);
        assertThat(Declaration.due(declared, applied)).isEmpty();
    }

    static void manifest(byte[] bytes) {
        Oracle.accepted(Failure.class, () -> Manifests.read("f", Manifests.text("f", new ByteArrayInputStream(bytes))))
                .ifPresent(documents -> documents.forEach(FileTargets::checkDocument));
    }

    private static void checkDocument(Document document) {
        assertThat(document.lines().applyAsInt("/spec/tasks/0/name")).isPositive();
        Oracle.accepted(Failure.class, () -> SnapshotFile.begunBy(document));
        Kinds.of(document.json()).ifPresent(kind -> {
            Oracle.accepted(Failure.class, () -> {
                Schema.check(document, kind);
                return kind;
            });
            assertThat(Redaction.of(kind, document.json())
                            .json()
                            .at("/metadata/managedFields")
                            .isMissingNode())
                    .isTrue();
        });
    }
}
