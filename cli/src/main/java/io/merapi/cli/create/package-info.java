/** kubectl create vcjob. */
@NullMarked
package io.merapi.cli.create;

import org.jspecify.annotations.NullMarked;
