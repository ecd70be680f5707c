/** What every planner says about a write, and the expectations that keep it from repeating one. */
@NullMarked
package io.merapi.controller.core.write;

import org.jspecify.annotations.NullMarked;
