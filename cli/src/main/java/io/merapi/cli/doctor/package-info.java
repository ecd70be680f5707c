/** kubectl merapi doctor, which checks the health of an installation. */
@NullMarked
package io.merapi.cli.doctor;

import org.jspecify.annotations.NullMarked;
