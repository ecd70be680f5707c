/** The scheduler as a Quarkus process: its thread, leader election, configuration file, metrics and readiness. */
@NullMarked
package io.merapi.scheduler.service;

import org.jspecify.annotations.NullMarked;
