@NullMarked
package io.merapi.cli.doctor;

import org.jspecify.annotations.NullMarked;
