/** The hooks through which a test makes an in-memory cluster slow or unreliable. */
@NullMarked
package io.merapi.inmemory.faults;

import org.jspecify.annotations.NullMarked;
