@NullMarked
package io.merapi.scheduler.facts.pod;

import org.jspecify.annotations.NullMarked;
