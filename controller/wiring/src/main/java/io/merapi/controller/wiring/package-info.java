/**
 * Connects the controller's planners to watches and writes, with no framework, thread or socket of its own. The
 * service, the command line and the simulation all run it. Start at {@link
 * io.merapi.controller.wiring.ControllerWiring}.
 */
@NullMarked
package io.merapi.controller.wiring;

import org.jspecify.annotations.NullMarked;
