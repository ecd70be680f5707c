/** The controller's decisions, as pure functions from cached objects and the time to writes. Each kind has a package with its planner. */
@NullMarked
package io.merapi.controller.core;

import org.jspecify.annotations.NullMarked;
