/** Parses users' quantities and annotations, so that a malformed value harms only its own object. */
@NullMarked
package io.merapi.scheduler.facts.parsing;

import org.jspecify.annotations.NullMarked;
