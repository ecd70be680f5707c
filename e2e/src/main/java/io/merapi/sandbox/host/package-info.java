@NullMarked
package io.merapi.sandbox.host;

import org.jspecify.annotations.NullMarked;
