@NullMarked
package io.merapi.scheduler.plugins.rescheduling;

import org.jspecify.annotations.NullMarked;
