package io.merapi.sandbox;

import java.util.List;
import java.util.Map;

/**
 * The command and environment that start a component, and the HTTP path on its port that returns 200 once it is ready.
 */
record LaunchSpec(List<String> command, Map<String, String> environment, String readyPath) {}
