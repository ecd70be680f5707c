/**
 * The inputs of the scheduler. Each watched object is reduced to a small immutable record, a {@code *Facts}, and the
 * whole object is never kept. The records that are a {@link io.merapi.scheduler.facts.Change} are here, and their parts
 * are in the subpackages.
 */
@NullMarked
package io.merapi.scheduler.facts;

import org.jspecify.annotations.NullMarked;
