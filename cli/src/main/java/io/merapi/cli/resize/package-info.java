/** kubectl merapi resize: changes the resources of a vcjob that has never run. */
@NullMarked
package io.merapi.cli.resize;

import org.jspecify.annotations.NullMarked;
