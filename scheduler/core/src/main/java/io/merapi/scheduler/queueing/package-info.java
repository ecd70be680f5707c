@NullMarked
package io.merapi.scheduler.queueing;

import org.jspecify.annotations.NullMarked;
