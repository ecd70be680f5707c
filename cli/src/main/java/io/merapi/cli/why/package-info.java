/** kubectl merapi why: explains why a job waits, and simulates changes to find those that would start it. */
@NullMarked
package io.merapi.cli.why;

import org.jspecify.annotations.NullMarked;
