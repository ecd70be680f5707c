@NullMarked
package io.merapi.cli.options;

import org.jspecify.annotations.NullMarked;
