package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pod;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.request;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.selectors;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** CEL device selectors: their functions, errors and cost limit. */
class CelDeviceSelectorTest {
    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    private String whyBlocked(String expression) {
        dra.gpus("a", """
                g0, capacity: {memory: {value: 80Gi}, other.io/lanes: {value: 16}},
                attributes: {model: {string: H100-SXM}, index: {int: 3}, mig: {bool: false},
                  version: {version: 1.10.2-rc.2+b7}, other.io/root: {string: pci0}}""");
        dra.claim(
                "c",
                "requests: ["
                        + request(
                                "gpu",
                                selectors(expression
                                        .replace("$A", "device.attributes['gpu.example.com']")
                                        .replace("$C", "device.capacity['gpu.example.com']")))
                        + "]");
        return dra.whyBlocked("c", node("a"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "$A.model == 'H100-SXM' && $A.index == 3 && !$A.mig",
                "$A.index > 2.5 && $A.index in [1, 3] && $A.index != '3'",
                "device.attributes['other.io'].root == 'pci0' && !has($A.root)",
                "!has(device.attributes['absent.io'].x) && size(device.capacity['absent.io']) == 0",
                "'model' in $A && $A.exists(name, name == 'mig') && device.attributes.size() == 2",
                "$A.exists(name, value, name == 'index' && value == 3)",
                "$A.?absent.orValue(7) == 7 && $A[?'model'].hasValue() && $A.?version.value().major() == 1",
                "cel.bind(gpu, $A, gpu.index == 3 && gpu.model.startsWith('H'))",
                "$A.absent == 1 || true",
                "type($A.model) == string && type($A.index) == int",
                "$C.memory == quantity('81920Mi') && $C.memory.compareTo(quantity('80G')) == 1",
                "$C.memory.isGreaterThan(quantity('40Gi')) && $C.memory.isLessThan(quantity('1e12'))",
                "device.capacity['other.io'].lanes.add(4).sub(quantity('500m')).add(quantity('1.5')).sub(1).asInteger() == 20",
                "isQuantity('1Ki') && !isQuantity('1KB') && !quantity('1500m').isInteger() && sign(quantity('-1')) == -1",
                "quantity('250m').asApproximateFloat() == 0.25",
                "$A.version == semver('1.10.2-rc.2') && $A.version.minor() == 10 && $A.version.patch() == 2",
                "$A.version.isGreaterThan(semver('1.9.0')) && $A.version.isLessThan(semver('1.10.2'))",
                "$A.version.compareTo(semver('1.10.2-rc.10')) == -1",
                "isSemver('1.2.3') && !isSemver('v1.2') && isSemver('v1.2', true) && !isSemver('1.2-a', true)",
                "semver('v01.00', true) == semver('1.0.0')",
                "$A.model.lowerAscii().split('-')[1] == 'sxm' && $A.model.substring(1, 4).replace('0', '') == '1'",
                "$A.model.matches('[0-9]{3}') && matches($A.model, '^H') && !$A.model.matches('^A')",
                "$A.model.find('[0-9]+') == '100' && $A.model.find('z') == '' && 'a1b22'.findAll('[0-9]*') == ['', '1', '22']",
                "'a1b2c3'.findAll('[0-9]', 2) == ['1', '2'] && sets.contains([1, 2, 3], [$A.index])",
                "'%s:%d'.format([$A.model, $A.index]) == 'H100-SXM:3'"
            })
    void holdsAndItsNegationDoesNot(String expression) {
        assertThat(whyBlocked(expression)).isNull();
        assertThat(whyBlocked("!(" + expression + ")"))
                .isEqualTo("lack the devices for request gpu of ResourceClaim c (DeviceClass gpu)");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            $A.absent == 1                                         | fails: key 'absent' is not present
            $A.model                                               | gives neither true nor false
            $A.model.major() == 1                                  | fails: No matching overload
            quantity($A.model).isInteger()                         | is not a quantity
            semver($A.model).major() == 1                          | is not a semantic version
            quantity('1m').asInteger() == 0                        | is not a 64-bit integer
            $A.model.matches('(' + '')                             | missing closing )
            $A.model.matches('((a{1000}){1000})' + '{1000}')       | repeats too much
            cel.bind(l, $A.model.split(''), l.all(a, l.all(b, l.all(c, l.all(d, l.all(e, true)))))) | takes too many steps
            """)
    void aFailureExcludesTheNodeAndNamesTheSelector(String expression, String cause) {
        assertThat(whyBlocked(expression))
                .startsWith("have a device for which selector \"")
                .contains("of request gpu of ResourceClaim c", cause);
        dra.claim("sound", 1);
        assertThat(dra.allocated("sound", node("a"))).containsExactly("gpu=g0");
    }

    @Test
    void anUnknownFunctionIsUnsupported() {
        assertThat(whyBlocked("isIP('a')"))
                .isEqualTo(
                        "selector \"isIP('a')\" of request gpu of ResourceClaim c does not compile: undeclared reference to 'isIP'");
        assertThat(dra.devices.claimProblem(pod("p", "c")).unsupported()).isTrue();
    }

    @Test
    void aMalformedSelectorOfAClassHarmsOnlyItsClaims() {
        dra.gpus("a", "g0");
        dra.deviceClass("bad", "{" + selectors("1 +") + "}");
        dra.claim("c", "requests: [{name: gpu, exactly: {deviceClassName: bad}}]");
        dra.claim("sound", 1);
        assertThat(dra.whyBlocked("c", node("a"))).startsWith("selector \"1 +\" of DeviceClass bad does not compile");
        assertThat(dra.devices.claimProblem(pod("p", "c")).unsupported()).isFalse();
        assertThat(dra.whyBlocked("sound", node("a"))).isNull();
    }

    @Test
    void aFailureCountsOnlyForDevicesThatTheSearchComesTo() {
        String wanted = "requests: [" + request("gpu", selectors("device.attributes['gpu.example.com'].ok")) + "]";
        dra.claim("c", wanted);
        dra.gpus("a", "g0, attributes: {ok: {bool: true}}", "g1");
        dra.gpus("b", "g0", "g1, attributes: {ok: {bool: true}}");
        assertThat(dra.whyBlocked("c", node("a"))).isNull();
        assertThat(dra.whyBlocked("c", node("b"))).contains("key 'ok' is not present");
        dra.claim("other", 1);
        dra.allocate("other", "b", "g0");
        assertThat(dra.whyBlocked("c", node("b"))).isNull();
    }

    @Test
    void aChangedSliceOrClassIsEvaluatedAgain() {
        assertThat(whyBlocked("$A.index == 4")).isNotNull();
        dra.gpus("a", "g0, attributes: {index: {int: 4}}");
        assertThat(dra.whyBlocked("c", node("a"))).isNull();
        dra.deviceClass("gpu", "{" + selectors("false") + "}");
        assertThat(dra.whyBlocked("c", node("a"))).startsWith("lack the devices");
    }
}
