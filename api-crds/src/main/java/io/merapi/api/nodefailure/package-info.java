@NullMarked
package io.merapi.api.nodefailure;

import org.jspecify.annotations.NullMarked;
