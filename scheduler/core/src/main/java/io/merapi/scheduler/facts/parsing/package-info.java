@NullMarked
package io.merapi.scheduler.facts.parsing;

import org.jspecify.annotations.NullMarked;
