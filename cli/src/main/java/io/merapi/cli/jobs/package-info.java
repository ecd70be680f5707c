/** kubectl merapi jobs and logs. */
@NullMarked
package io.merapi.cli.jobs;

import org.jspecify.annotations.NullMarked;
