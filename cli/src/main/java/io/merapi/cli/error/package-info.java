@NullMarked
package io.merapi.cli.error;

import org.jspecify.annotations.NullMarked;
