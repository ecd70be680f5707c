@NullMarked
package io.merapi.scheduler.facts.podgroup;

import org.jspecify.annotations.NullMarked;
