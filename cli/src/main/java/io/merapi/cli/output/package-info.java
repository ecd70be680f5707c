@NullMarked
package io.merapi.cli.output;

import org.jspecify.annotations.NullMarked;
