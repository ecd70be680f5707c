package io.merapi.simulation.checkers;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.client.write.Writer;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/**
 * The checker sees errors only if SLF4J is bound to the JBoss log manager, which a change of dependencies could
 * silently undo.
 */
class LoggedErrorCheckerTest {
    @Test
    void anErrorThatAServiceLogsFailsTheRun() {
        LoggedErrorChecker.install();

        LoggerFactory.getLogger(Writer.class).error("unexpected");

        assertThatThrownBy(LoggedErrorChecker::check).hasMessage("an error was logged: unexpected");
    }
}
