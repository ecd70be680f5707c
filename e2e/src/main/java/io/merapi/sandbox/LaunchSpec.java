package io.merapi.sandbox;

import java.util.List;
import java.util.Map;

/** How to start a component, and the path on its port that answers 200 once it is ready. */
record LaunchSpec(List<String> command, Map<String, String> environment, String readyPath) {}
