@NullMarked
package io.merapi.controller.core.write;

import org.jspecify.annotations.NullMarked;
