/** What past use means for the gangs that wait: when they get a reservation, and what their wait reason says. */
@NullMarked
package io.merapi.scheduler.pastuse.waiting;

import org.jspecify.annotations.NullMarked;
