/**
 * kubectl merapi simulate: runs the scheduler and the controller on an in-memory copy of a cluster, in virtual time.
 */
@NullMarked
package io.merapi.cli.simulate;

import org.jspecify.annotations.NullMarked;
