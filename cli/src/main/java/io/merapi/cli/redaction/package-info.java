@NullMarked
package io.merapi.cli.redaction;

import org.jspecify.annotations.NullMarked;
