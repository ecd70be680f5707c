/** What the scheduler keeps of each API object: small immutable values, read once. */
@NullMarked
package io.merapi.scheduler.facts;

import org.jspecify.annotations.NullMarked;
