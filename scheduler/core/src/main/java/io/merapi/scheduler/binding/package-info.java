@NullMarked
package io.merapi.scheduler.binding;

import org.jspecify.annotations.NullMarked;
