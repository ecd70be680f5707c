/** The real scheduler and job controller among simulated objects, in virtual time. It does no I/O. */
@NullMarked
package io.merapi.cli.simulate;

import org.jspecify.annotations.NullMarked;
