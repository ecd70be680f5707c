@NullMarked
package io.merapi.scheduler.preemption;

import org.jspecify.annotations.NullMarked;
