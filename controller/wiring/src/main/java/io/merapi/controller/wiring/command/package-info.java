/** Routes Volcano's Command objects to the Jobs and Queues that they target. */
@NullMarked
package io.merapi.controller.wiring.command;

import org.jspecify.annotations.NullMarked;
