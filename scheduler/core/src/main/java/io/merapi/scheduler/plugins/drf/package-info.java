@NullMarked
package io.merapi.scheduler.plugins.drf;

import org.jspecify.annotations.NullMarked;
