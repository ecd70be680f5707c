/**
 * The parts of a pod's facts: what it requires of a node, its constraints towards other pods, and what preemption needs
 * to know.
 */
@NullMarked
package io.merapi.scheduler.facts.pod;

import org.jspecify.annotations.NullMarked;
