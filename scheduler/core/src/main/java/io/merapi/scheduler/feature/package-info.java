@NullMarked
package io.merapi.scheduler.feature;

import org.jspecify.annotations.NullMarked;
