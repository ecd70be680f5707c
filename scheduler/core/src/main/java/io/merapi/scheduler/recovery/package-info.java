/**
 * What happens when a decision throws. The model may be half updated, so a new one is built from the facts last seen, without the gang or
 * object that is to blame.
 */
@NullMarked
package io.merapi.scheduler.recovery;

import org.jspecify.annotations.NullMarked;
