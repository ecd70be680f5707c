/** The parts of a PodGroup's facts: its topology rules, its status and its annotations. */
@NullMarked
package io.merapi.scheduler.facts.podgroup;

import org.jspecify.annotations.NullMarked;
