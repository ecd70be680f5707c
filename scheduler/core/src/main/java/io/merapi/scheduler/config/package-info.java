/** Reads volcano-scheduler.conf into typed settings, and says which line is wrong. */
@NullMarked
package io.merapi.scheduler.config;

import org.jspecify.annotations.NullMarked;
