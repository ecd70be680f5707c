package io.merapi.admission.core.tls;

import static io.merapi.admission.core.tls.CertificateIssuerTest.ISSUER;
import static io.merapi.admission.core.tls.CertificateIssuerTest.NOW;
import static io.merapi.admission.core.tls.CertificateIssuerTest.SERVICE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CertificateRotationPlannerTest {
    private static final Duration STEP = Duration.ofSeconds(10);

    private final Map<String, ObservedTlsObjects.WebhookConfigurationFacts> configurations = new TreeMap<>();
    private final List<String> logMessage = new ArrayList<>();
    private ObservedTlsObjects.SecretFacts secret;
    private int versions;
    private Duration uptime = Duration.ZERO;

    CertificateRotationPlannerTest() {
        recreateConfigurations(SERVICE, "");
        setSecret(Map.of(), Map.of());
    }

    private final class Replica {
        final CertificateRotationPlanner rotation = new CertificateRotationPlanner(ISSUER, STEP);
        CertificateRotationPlanner.RotationPlan plan;

        Replica look() {
            plan = rotation.plan(sight(), NOW.plus(uptime), uptime);
            return this;
        }

        Replica settle() {
            for (int round = 0; !look().plan.writes().isEmpty(); round++) {
                assertThat(round).as("rounds of writes").isLessThan(6);
                plan.writes().forEach(CertificateRotationPlannerTest.this::apply);
            }
            return this;
        }

        ServingCertificate after(Duration time) {
            uptime = uptime.plus(time);
            return settle().plan.serve();
        }
    }

    @Test
    void theFirstCertificateIsTrustedOnlyOnceBothConfigurationsHaveItsCa() {
        var replica = new Replica();
        apply(replica.look().plan.writes().getFirst());
        apply(replica.look().plan.writes().getFirst());
        assertThat(replica.look().plan.trusted()).isFalse();

        assertThat(replica.settle().plan.trusted()).isTrue();
        assertThat(secret.data()).containsOnlyKeys("ca.crt", "tls.crt", "tls.key");
    }

    @Test
    void replicasThatStartTogetherOrLaterShareOneCertificateAndThenWriteNothing() {
        List<Replica> replicas = List.of(new Replica().look(), new Replica().look());
        replicas.forEach(replica -> replica.plan.writes().forEach(this::apply));
        ServingCertificate first = replicas.getLast().settle().plan.serve();
        int written = versions;

        assertThat(replicas.getFirst().after(Duration.ofDays(100))).isEqualTo(first);
        assertThat(new Replica().settle().plan.serve()).isEqualTo(first);
        assertThat(versions).isEqualTo(written);
    }

    @Test
    void aForcedRotationWaitsAStepBeforeServingAndAStepBeforeDropping() {
        var replica = new Replica();
        ServingCertificate old = replica.after(Duration.ZERO);
        ask("1");

        assertThat(replica.after(Duration.ZERO)).isEqualTo(old);
        assertThat(replica.plan.requeueAfter()).isEqualTo(STEP);
        assertThat(authorities()).isEqualTo(2);
        assertThat(replica.after(STEP.minusMillis(1))).isEqualTo(old);
        ServingCertificate fresh = replica.after(Duration.ofMillis(1));
        assertThat(fresh).isNotEqualTo(old);
        replica.after(STEP.minusMillis(1));
        assertThat(sight().trusts(old)).isTrue();
        assertThat(secret.annotations()).doesNotContainKey(CertificateRotationPlanner.ROTATED);

        replica.after(Duration.ofMillis(1));
        assertThat(sight().trusts(old)).isFalse();
        assertThat(secret.annotations())
                .isEqualTo(Map.of(CertificateRotationPlanner.ROTATE, "1", CertificateRotationPlanner.ROTATED, "1"));
        assertThat(replica.after(Duration.ofDays(1))).isEqualTo(fresh);
        assertThat(authorities()).isEqualTo(1);
    }

    @Test
    void aSecondRequestStartsTheRotationAgain() {
        var replica = new Replica().settle();
        ask("1");
        replica.settle();
        String superseded = secret.data().get("next.crt");
        ask("2");
        replica.settle();
        assertThat(authorities()).isEqualTo(2);

        replica.after(STEP);
        replica.after(STEP);
        assertThat(secret.annotations()).containsEntry(CertificateRotationPlanner.ROTATED, "2");
        assertThat(secret.data().get("tls.crt")).isNotEqualTo(superseded);
    }

    @Test
    void aWipedBundleIsRepairedAndTheWaitBeginsAgain() {
        var replica = new Replica();
        ServingCertificate old = replica.after(Duration.ZERO);
        ask("1");
        replica.settle();
        recreateConfigurations(SERVICE, "");

        assertThat(replica.after(STEP)).isEqualTo(old);
        assertThat(replica.plan.trusted()).isTrue();
        assertThat(replica.after(STEP)).isNotEqualTo(old);
    }

    @Test
    void itRenewsMonthsAheadWithLongerWaits() {
        var replica = new Replica();
        ServingCertificate old = replica.after(Duration.ZERO);
        replica.after(CertificateIssuer.LIFETIME
                .minus(CertificateRotationPlanner.RENEW_BEFORE)
                .minusSeconds(1));
        assertThat(authorities()).isEqualTo(1);

        replica.after(Duration.ofSeconds(1));
        assertThat(authorities()).isEqualTo(2);
        assertThat(replica.after(STEP)).isEqualTo(old);
        assertThat(replica.after(CertificateRotationPlanner.ROUTINE_STEP)).isNotEqualTo(old);
        replica.after(CertificateRotationPlanner.ROUTINE_STEP);
        assertThat(authorities()).isEqualTo(1);
    }

    @Test
    void anExpiredCertificateIsReplacedAtOnce() {
        new Replica().settle();
        uptime = CertificateIssuer.LIFETIME;

        assertThat(new Replica().look().plan.trusted()).isFalse();
        assertThat(new Replica().settle().plan.trusted()).isTrue();
    }

    @Test
    void theNamesFollowTheConfigurations() {
        var replica = new Replica().settle();
        var moved = new WebhookHost("127.0.0.1", true);
        recreateConfigurations(moved, "");

        assertThat(replica.settle().plan.trusted()).isFalse();
        assertThat(replica.after(STEP).isValidFor(List.of(moved), NOW)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLostSecretIsRefilledWithoutABreakAndThenRotated(boolean emptied) {
        var replica = new Replica();
        ServingCertificate old = replica.after(Duration.ZERO);
        setSecret(Map.of(), emptied ? Map.of() : Map.of("tls.crt", "junk"));

        assertThat(replica.after(Duration.ZERO)).isEqualTo(old);
        assertThat(new Replica().settle().plan.serve()).isEqualTo(old);
        assertThat(logMessage.getLast()).contains(emptied ? "was empty" : "held no certificate");
        assertThat(replica.after(CertificateRotationPlanner.ROUTINE_STEP)).isNotEqualTo(old);
    }

    @Test
    void aCaFromElsewhereStaysWhileItsReplicasMayStillRun() {
        ServingCertificate foreign = ISSUER.issue(List.of(SERVICE), NOW);
        recreateConfigurations(SERVICE, Pem.of(List.of(foreign.ca())));
        var replica = new Replica().settle();
        assertThat(secret.data())
                .as("while a replica that has a certificate may put it back")
                .isEmpty();
        replica.after(STEP);

        assertThat(replica.plan.trusted()).isTrue();
        assertThat(sight().trusts(foreign)).isTrue();
        replica.after(CertificateRotationPlanner.ROUTINE_STEP);
        assertThat(sight().trusts(foreign)).isFalse();
    }

    @Test
    void withNoSecretAReplicaKeepsItselfTrustedAndSaysWhatIsMissing() {
        var replica = new Replica().settle();
        secret = null;
        recreateConfigurations(SERVICE, "");

        assertThat(replica.settle().plan.trusted()).isTrue();
        assertThat(replica.plan.problem()).contains("the Secret does not exist");
        assertThat(new Replica().settle().plan.trusted()).isFalse();
    }

    @Test
    void withNoConfigurationNothingIsMade() {
        configurations.clear();

        assertThat(new Replica().settle().plan.problem()).contains("neither webhook configuration exists");
        assertThat(secret.data()).isEmpty();
    }

    @Test
    void aRotationStepOfZeroIsRejected() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CertificateRotationPlanner(ISSUER, Duration.ZERO))
                .withMessageContaining("tls-rotation-step");
    }

    /** Replicas look at least every 4 s, write late or die first, and the API server is 4 s behind. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void whateverIsServedIsTrustedThroughRacesAndCrashes(int seed) {
        var random = new Random(seed);
        var replicas = new ArrayList<>(List.of(new Replica().settle(), new Replica().settle(), new Replica().settle()));
        ServingCertificate old = replicas.getFirst().plan.serve();
        var sent = new ArrayList<TlsWrite>();
        var lately = new ArrayList<>(Collections.nCopies(4, sight()));
        ask("1");
        for (int second = 0;
                authorities() > 1 || !"2".equals(secret.annotations().get(CertificateRotationPlanner.ROTATED));
                second++) {
            assertThat(second).as("seconds").isLessThan(600);
            uptime = uptime.plusSeconds(1);
            if (second == seed * 7) {
                ask("2");
            }
            for (int i = 0; i < replicas.size(); i++) {
                if (random.nextInt(25) == 0) {
                    replicas.set(i, new Replica().look());
                } else if ((second + i) % 4 == 0) {
                    sent.addAll(replicas.get(i).look().plan.writes());
                }
            }
            while (!sent.isEmpty() && random.nextInt(3) > 0) {
                apply(sent.remove(random.nextInt(sent.size())));
            }
            lately.removeFirst();
            lately.add(sight());
            replicas.forEach(replica -> assertThat(lately).allMatch(observed -> observed.trusts(replica.plan.serve())));
        }
        assertThat(sight().trusts(old)).isFalse();
    }

    private ObservedTlsObjects sight() {
        return new ObservedTlsObjects(List.copyOf(configurations.values()), secret);
    }

    private long authorities() {
        return configurations.values().stream()
                .flatMap(ObservedTlsObjects.WebhookConfigurationFacts::trustedCas)
                .distinct()
                .count();
    }

    private void apply(TlsWrite write) {
        switch (write) {
            case TlsWrite.UpdateSecret update -> {
                if (update.observed().resourceVersion().equals(secret.resourceVersion())) {
                    logMessage.add(update.logMessage());
                    setSecret(update.annotations(), update.data());
                }
            }
            case TlsWrite.UpdateCaBundle(ObservedTlsObjects.WebhookConfigurationFacts seen, String bundle) -> {
                if (seen.resourceVersion()
                        .equals(configurations.get(seen.kind()).resourceVersion())) {
                    setConfiguration(seen.kind(), seen.webhooks().getFirst().host(), bundle);
                }
            }
        }
    }

    private void ask(String value) {
        var annotations = new HashMap<>(secret.annotations());
        annotations.put(CertificateRotationPlanner.ROTATE, value);
        setSecret(annotations, secret.data());
    }

    private void setSecret(Map<String, String> annotations, Map<String, String> data) {
        secret = new ObservedTlsObjects.SecretFacts("v" + ++versions, annotations, data);
    }

    private void recreateConfigurations(WebhookHost host, String bundle) {
        setConfiguration("mutating", host, bundle);
        setConfiguration("validating", host, bundle);
    }

    private void setConfiguration(String kind, WebhookHost host, String bundle) {
        configurations.put(
                kind,
                new ObservedTlsObjects.WebhookConfigurationFacts(
                        kind,
                        "merapi-admission",
                        "v" + ++versions,
                        List.of(new ObservedTlsObjects.WebhookFacts("hook", host, bundle))));
    }
}
