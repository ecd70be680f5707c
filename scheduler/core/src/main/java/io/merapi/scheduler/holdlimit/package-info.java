@NullMarked
package io.merapi.scheduler.holdlimit;

import org.jspecify.annotations.NullMarked;
