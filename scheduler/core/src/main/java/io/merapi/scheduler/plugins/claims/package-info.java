@NullMarked
package io.merapi.scheduler.plugins.claims;

import org.jspecify.annotations.NullMarked;
