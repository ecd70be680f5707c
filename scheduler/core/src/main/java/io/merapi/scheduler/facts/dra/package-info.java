@NullMarked
package io.merapi.scheduler.facts.dra;

import org.jspecify.annotations.NullMarked;
