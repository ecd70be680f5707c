/** The shell around the scheduler's core: watches in, writes out, and the one thread between them. */
@NullMarked
package io.merapi.scheduler.service;

import org.jspecify.annotations.NullMarked;
