@NullMarked
package io.merapi.controller.core.facts;

import org.jspecify.annotations.NullMarked;
