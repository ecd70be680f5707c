@NullMarked
package io.merapi.scheduler.hold;

import org.jspecify.annotations.NullMarked;
